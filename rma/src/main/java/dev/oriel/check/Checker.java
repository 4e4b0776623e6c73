package dev.oriel.check;

import dev.oriel.Communicator;
import dev.oriel.engine.Engine;

/** One rank's checks, which all its communicators and windows share. */
public final class Checker {
    private final Communicator world;
    private final Findings findings;
    private final EpochLogs logs;
    private final Deadlocks deadlocks;

    private Checker(Communicator world, Engine engine) {
        this.world = world;
        findings = new Findings(engine);
        engine.lock();
        try {
            PostOffice mailbox = new PostOffice(engine);
            logs = new EpochLogs(mailbox);
            deadlocks = new Deadlocks(engine, mailbox, findings);
        } finally {
            engine.unlock();
        }
    }

    /** Returns a world whose {@code close()} throws if anything was found. Called on the thread that joins the job. */
    public static Communicator wrap(Communicator world, Engine engine) {
        return new CheckedCommunicator(world, new Checker(world, engine), 0);
    }

    Findings findings() {
        return findings;
    }

    EpochLogs logs() {
        return logs;
    }

    Threads activity() {
        return deadlocks.activity();
    }

    int rankInJob(Communicator communicator, int member) {
        return communicator.rankIn(world, member);
    }

    void close(Communicator communicator) {
        if (!communicator.equals(world)) {
            communicator.close();
            return;
        }
        activity().beginLeaving();
        try (findings) {
            world.close();
        }
    }
}
