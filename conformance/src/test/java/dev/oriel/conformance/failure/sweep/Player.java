package dev.oriel.conformance.failure.sweep;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.conformance.failure.sweep.Strike.Fault;
import dev.oriel.conformance.failure.sweep.Strike.Moment;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.function.Executable;

/** Takes one rank through one trial, and judges what it sees. The world, which nothing strikes, keeps the ranks in step. */
final class Player {
    private static final int ROUNDS = 2;
    private static final int WARM_UP_CALLS = 9;

    /** Ends a script whose call threw. */
    static final class Abandoned extends RuntimeException {}

    /** The program's own exception. */
    private static final class Thrown extends RuntimeException {}

    private final Sweep sweep;
    private final Trial trial;
    private final Communicator world;
    private final Communicator team;
    private final Belongings belongings;
    private final Thread thread = Thread.currentThread();
    private final boolean isStruck;
    private final Fault fault;
    private final Set<Class<?>> promised = new HashSet<>();

    private volatile Striker striker;
    private int round;
    private boolean hasMet;
    private boolean hasSettled;
    private boolean hasLeft;
    private boolean tookInterrupt;
    private long returnedOn;

    Player(Sweep sweep, Trial trial, Communicator world, Belongings belongings) {
        this.sweep = sweep;
        this.trial = trial;
        this.world = world;
        this.belongings = belongings;
        team = belongings.keep(world.duplicate());
        trial.communicators.add(team);
        isStruck = world.rank() == trial.struck;
        fault = trial.strike.fault;
    }

    void play() {
        for (int call = 0; trial.isWarm && call < WARM_UP_CALLS; call++) {
            team.allReduce(call, Op.SUM);
        }
        Stage stage = new Stage(trial, team, this, belongings);
        for (round = 1; round <= ROUNDS; round++) {
            hasMet = false;
            hasSettled = false;
            if (!hasLeft) {
                runScript(stage);
            }
            meet();
            settle(false);
        }
        world.barrier();
        leave();
        requireNoInterrupt();
    }

    int round() {
        return round;
    }

    Path folder() {
        return sweep.folder();
    }

    boolean mayLoseMemory() {
        return isStruck && round == 1 && (fault == Fault.CLOSE || fault == Fault.UNWIND);
    }

    void promise(Class<?> type) {
        promised.add(type);
    }

    boolean returnedOn(int rank) {
        return (returnedOn >> rank & 1) == 1;
    }

    boolean attempt(Executable call) {
        meet();
        boolean returned = false;
        try {
            takePlace();
            long start = System.nanoTime();
            call.execute();
            if (round > 1) {
                sweep.noteDuration(trial, System.nanoTime() - start);
            }
            reach(Moment.MIDWAY);
            returned = true;
        } catch (Thrown own) {
            if (fault == Fault.UNWIND) {
                throw own;
            }
        } catch (Throwable thrown) {
            judge(thrown);
        }
        settle(returned);
        return returned;
    }

    void reach(Moment moment) {
        Striker armed = striker;
        if (armed != null) {
            armed.reach(moment);
        }
    }

    void block() {
        if (striker != null) {
            striker.block();
        }
    }

    /** The JDK may interrupt a thread that copies memory while that is closed. */
    boolean takeInterrupt() {
        boolean took = striker != null && (fault == Fault.INTERRUPT || fault == Fault.CLOSE) && Thread.interrupted();
        tookInterrupt |= took;
        return took;
    }

    private void runScript(Stage stage) {
        try {
            trial.call.script().run(stage);
        } catch (Abandoned judged) {
            // There is no result to check.
        } catch (Thrown own) {
            leave();
        } catch (Throwable thrown) {
            if (round == 1 && !hasMet) {
                sweep.report(trial, "rank " + world.rank() + " could not prepare", thrown);
            } else {
                judge(thrown);
            }
            if (!hasMet) {
                // A rank that never makes the call must tell those that will wait for it.
                team.revoke();
            }
        }
    }

    private void meet() {
        if (!hasMet) {
            hasMet = true;
            world.barrier();
        }
    }

    private void takePlace() throws InterruptedException {
        if (round == 1 && isStruck) {
            striker = new Striker(trial, this::blow);
            striker.begin(world.size() - 1, sweep.usualNanos(trial));
        } else if (round == 1) {
            trial.release.await();
            trial.begun.add(thread);
        }
    }

    private void blow() {
        switch (fault) {
            case INTERRUPT -> thread.interrupt();
            case CLOSE -> belongings.lose();
            case REVOKE -> team.revoke();
            case UNWIND, THROW -> throw new Thrown();
        }
    }

    /** Goes on to something else, with nothing closed or revoked, so a rank that is still in the call hangs. */
    private void settle(boolean returned) {
        if (hasSettled) {
            return;
        }
        hasSettled = true;
        if (striker != null) {
            endStrike();
        } else if (isStruck) {
            trial.release.countDown();
        }
        requireNoInterrupt();
        if (!hasLeft) {
            team.agree(returned);
        }
        returnedOn = world.allReduce(returned ? 1L << world.rank() : 0, Op.SUM);
    }

    private void endStrike() {
        try {
            striker.end();
        } catch (CompletionException e) {
            sweep.report(trial, "the strike itself threw", e.getCause());
        }
        takeInterrupt();
        if (fault == Fault.INTERRUPT && !tookInterrupt) {
            sweep.report(trial, "the call lost the interrupt", null);
        }
        striker = null;
    }

    private void leave() {
        hasLeft = true;
        try {
            belongings.close();
        } catch (RuntimeException thrown) {
            judge(thrown);
        }
    }

    private void requireNoInterrupt() {
        if (Thread.interrupted()) {
            sweep.report(trial, "rank " + world.rank() + " has an interrupt that no one sent", null);
        }
    }

    private void judge(Throwable thrown) {
        if (!isAllowed(thrown)) {
            sweep.report(trial, "rank " + world.rank() + " in round " + round, thrown);
        }
    }

    /** After an interrupt every call still succeeds, since {@link Stage#resuming} repeats those that it may end. */
    private boolean isAllowed(Throwable thrown) {
        return switch (fault) {
            case INTERRUPT -> false;
            case REVOKE, THROW -> thrown instanceof OrielException;
            case UNWIND -> thrown instanceof OrielException || promised.contains(thrown.getClass());
            case CLOSE ->
                thrown instanceof OrielException
                        || promised.contains(thrown.getClass())
                        || (isStruck && thrown instanceof IllegalStateException);
        };
    }
}
