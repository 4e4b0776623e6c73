package dev.oriel.check;

import dev.oriel.Communicator;
import dev.oriel.group.Contexts;
import dev.oriel.progress.Engine;

/** One rank's checks, which all its communicators and windows share. */
public final class Checker {
    private final Communicator world;
    private final Findings findings;
    private final EpochLogs logs;
    private final Deadlocks deadlocks;

    private Checker(Communicator world, Contexts contexts) {
        this.world = world;
        Engine engine = contexts.engine();
        findings = new Findings(engine);
        PostOffice mailbox = engine.locked(() -> new PostOffice(contexts));
        logs = engine.locked(() -> new EpochLogs(mailbox));
        deadlocks = engine.locked(() -> new Deadlocks(contexts, mailbox, findings));
    }

    /** Returns a world whose {@code close()} throws if anything was found. Called on the thread that joins the job. */
    public static Communicator wrap(Communicator world, Contexts contexts) {
        return new CheckedCommunicator(world, new Checker(world, contexts), 0);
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
