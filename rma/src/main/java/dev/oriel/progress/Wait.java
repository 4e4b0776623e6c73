package dev.oriel.progress;

import dev.oriel.OrielException;
import dev.oriel.OrielTimeoutException;
import dev.oriel.ffm.jdk.Unwinding;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one place that waits. The waiting thread polls for itself: it spins, then yields, then sleeps. While other
 * threads keep polling, it takes short naps instead, and leaves the lock and the core to them.
 */
public final class Wait implements AutoCloseable {
    /** Adds to the description of a wait that {@code oriel top} and the checker show. */
    public interface Detail {
        /** Appends to the description, without allocating. */
        void describe(StringBuilder text);
    }

    /** How long a {@code close()} may wait while an exception is unwinding, and so has yet to be shown. */
    public static final long UNWINDING_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** The longest sleep. Every wait is woken when it can end, which tests check by making this endless. */
    static final long SLEEP_NANOS =
            Boolean.getBoolean("dev.oriel.test.endlessSleep") ? Long.MAX_VALUE / 4 : 250_000_000;

    private static final int SPINS_PER_CLOCK_READING = 64;
    private static final long SPIN_NANOS = 100_000;
    private static final long YIELD_NANOS = 2_000_000;
    private static final long BRIEF_SLEEP_NANOS = 200_000;

    // If other threads poll this often within this time, they make this thread's progress too.
    private static final int CROWD_POLLS = 32;
    private static final long CROWD_NANOS = 2_000_000;

    private static final long MAX_NAP_NANOS = 1_000_000;
    /** A nap lasts at most the wait so far divided by this, which bounds the delay that it can add. */
    private static final int WAIT_PER_NAP = 8;

    private static final long LOG_AFTER_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final Engine engine;
    private final Supplier<@Nullable Void> parking = this::park;
    private final Scheduler scheduler;
    private final boolean maySpin;
    int index;
    boolean isListed;

    private String what = "";
    private @Nullable Detail detail;
    private int rank;
    private boolean timed;
    private long startNanos;
    private long deadlineNanos;
    private boolean hasDeadline;
    private long idleSinceNanos;
    private long idleRounds;
    private long parkNanos;
    private int pollsSeen;
    private long pollsSeenNanos;
    private boolean spinning;
    private boolean yielded;
    private boolean armed;
    private boolean interrupted;
    private boolean slept;
    private boolean wakesOnTraffic;
    private boolean ignoresTraffic;
    private boolean logged;
    private boolean lookedAtStack;
    private boolean unwinding;
    private @Nullable String causeOfBreak;
    private @Nullable Thread sleeper;
    private @Nullable Thread lastSleeper;

    Wait(Engine engine, int index) {
        this.engine = engine;

        this.index = index;
        scheduler = engine.scheduler();
        maySpin = engine.topology().ranksPerCpu() == 1;
    }

    Wait begin(String what, int rank) {
        this.what = what;
        detail = null;
        causeOfBreak = null;
        this.rank = rank;
        slept = timed = hasDeadline = ignoresTraffic = interrupted = logged = lookedAtStack = unwinding = false;
        pollsSeen = engine.waits().callerPolls();
        restart();
        return this;
    }

    /** Makes progress or passes some time, in which other threads may take the lock. */
    public void pause() {
        pause(ignoresTraffic ? Math.max(SLEEP_NANOS, LOG_AFTER_NANOS) : SLEEP_NANOS);
    }

    /** Says whether all that can end the wait calls {@link #wake}. If so, it costs nothing while it sleeps. */
    public void ignoreTraffic(boolean ignores) {
        ignoresTraffic = ignores;
    }

    /** Leaves polling to other threads until the next pause. */
    public void stopPolling() {
        engine.waits().stopPolling(this);
    }

    /** Like {@link #pause}, for a condition that can come true without anyone being woken. */
    public void pauseBriefly() {
        pause(BRIEF_SLEEP_NANOS);
    }

    /** Names the rank that the wait now depends on. */
    public void dependOn(int rank) {
        this.rank = rank;
    }

    public boolean hasLasted(long nanos) {
        return lastedNanos() >= nanos;
    }

    /** Throws once the wait has lasted this long; null means never. */
    public void throwAfter(@Nullable Duration timeout) {
        if (timeout != null) {
            long leftNanos = Math.max(0, TimeUnit.NANOSECONDS.convert(timeout)) - lastedNanos();
            // The first call never throws, so that a timeout of zero still polls once.
            if (leftNanos <= 0 && hasDeadline) {
                throw new OrielTimeoutException("Rank " + engine.rank() + " waited " + timeout + " for " + this);
            }
            hasDeadline = true;
            deadlineNanos = scheduler.nanoTime() + Math.min(leftNanos, Long.MAX_VALUE / 4);
        }
    }

    /** Throws if the thread is interrupted, and keeps its flag. A wait that does not call this ignores interrupts. */
    public void throwIfInterrupted() {
        if (interrupted || Thread.currentThread().isInterrupted()) {
            throw new OrielException("Rank " + engine.rank() + " was interrupted while it waited for " + this);
        }
    }

    /** Whether this wait has lasted long, inside a {@code close()} that runs because an exception is unwinding. */
    public boolean hidesAnException() {
        if (!lookedAtStack && timed && hasLasted(UNWINDING_PATIENCE_NANOS)) {
            lookedAtStack = true;
            stopPolling();
            engine.unlocked(() -> unwinding = Unwinding.isUnderWay());
        }
        return unwinding;
    }

    /** Makes the waiting thread throw instead of going to sleep again. */
    public void breakOff(String cause) {
        causeOfBreak = cause;
        wake();
    }

    public boolean hasDeadline() {
        return hasDeadline;
    }

    /** The waiting thread, once the wait has lasted long enough to sleep. */
    public @Nullable Thread thread() {
        return lastSleeper;
    }

    /** Identifies the wait, since this object is reused. It is valid after a call to {@link #lastedNanos}. */
    public long startNanos() {
        return startNanos;
    }

    public void describeBy(@Nullable Detail more) {
        detail = more;
    }

    public String whatInFull() {
        StringBuilder text = new StringBuilder();
        describe(text);
        return text.toString();
    }

    void describe(StringBuilder text) {
        text.append(what);
        if (detail != null) {
            detail.describe(text);
        }
    }

    /** The rank in the job that the wait depends on, or a negative number. */
    public int rank() {
        return rank;
    }

    /** Counts from the first time that anyone looked at the clock, which is at most microseconds late. */
    public long lastedNanos() {
        return now() - startNanos;
    }

    @Override
    public void close() {
        if (slept) {
            noteAwake();
            engine.channels().events.onLongWait(rank, what, lastedNanos(), true);
        }
        if (timed && rank >= 0) {
            engine.waits().noteWaited(rank, this);
        }
        engine.waits().end(this);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public String toString() {
        return rank < 0 ? what : what + " (rank " + rank + " of the job)";
    }

    void onTraffic() {
        isListed = false;
        if (wakesOnTraffic) {
            wake();
        }
    }

    /** Ends a sleep or a nap. */
    public void wake() {
        if (sleeper != null) {
            scheduler.unpark(sleeper);
            noteAwake();
        }
    }

    private void noteAwake() {
        if (sleeper != null) {
            engine.waits().asleep--;
            sleeper = null;
        }
    }

    private void pause(long sleepNanos) {
        if (engine.isHalted()) {
            throw engine.haltedIn(this);
        }
        if (engine.waits().callerPolls() - pollsSeen >= CROWD_POLLS && isCrowded()) {
            long napNanos = Math.min(MAX_NAP_NANOS, lastedNanos() / WAIT_PER_NAP);
            boolean naps = !ignoresTraffic || napNanos < MAX_NAP_NANOS;
            sleep(naps ? Math.min(sleepNanos, napNanos) : sleepNanos, naps);
            return;
        }
        if (!engine.waits().tryToPoll(this)) {
            // The poller is inside a call too, and makes this thread's progress with its own.
            spinning = false;
            idle(sleepNanos);
            return;
        }
        pollsSeen++;
        if (engine.poll() > 0) {
            restart();
        } else if (spinning && ++idleRounds % SPINS_PER_CLOCK_READING != 0) {
            // onSpinWait takes longer than a poll, so the first rounds go without it.
            if (idleRounds > SPINS_PER_CLOCK_READING) {
                Thread.onSpinWait();
            }
        } else {
            idle(sleepNanos);
            return;
        }
        engine.letOthersIn();
    }

    private boolean isCrowded() {
        long now = now();
        boolean crowded = now - pollsSeenNanos < CROWD_NANOS && now - startNanos > MAX_NAP_NANOS;
        pollsSeen = engine.waits().callerPolls();
        pollsSeenNanos = now;
        return crowded;
    }

    private void restart() {
        idleRounds = 0;
        idleSinceNanos = Long.MIN_VALUE;

        spinning = maySpin && engine.waits().isAloneOnItsCore();
        yielded = false;
        armed = false;
    }

    private void idle(long sleepNanos) {
        long now = now();
        if (idleSinceNanos == Long.MIN_VALUE) {
            idleSinceNanos = now;
        }
        long idleNanos = now - idleSinceNanos;
        if (spinning) {
            spinning = idleNanos < SPIN_NANOS;
        } else if (idleNanos < YIELD_NANOS) {
            stopPolling();
            engine.yieldToOthers();
            if (!yielded) {
                yielded = true;
                engine.waits().noteYield(now() - now);
            }
        } else if (armed) {
            sleep(sleepNanos, false);
        } else {
            armed = engine.waits().armDoorbell();
            if (!armed) {
                sleep(BRIEF_SLEEP_NANOS, false);
            }
        }
    }

    /** A sleep hands polling to the agents, and ends when a poll finds work. A nap does neither. */
    private void sleep(long nanos, boolean isNap) {
        if (causeOfBreak != null) {
            throw new OrielException("Rank " + engine.rank() + " gave up waiting for " + this + ": " + causeOfBreak);
        }
        armed = false;
        lastSleeper = Thread.currentThread();
        if (!logged && hasLasted(LOG_AFTER_NANOS)) {
            logged = true;
            engine.channels().events.onLongWait(rank, what, lastedNanos(), false);
            engine.log(Level.WARNING, "has waited a minute for " + this);
        }
        // A set flag would turn every sleep into a spin, so it is put aside until the wait ends.
        if (Thread.interrupted()) {
            interrupted = true;
            return;
        }
        slept = true;
        sleeper = Thread.currentThread();
        engine.waits().asleep++;
        stopPolling();
        // A wait for any member may also end once this rank's records to itself have been delivered.
        wakesOnTraffic = !isNap && (!ignoresTraffic || engine.channels().hasLoopbackTraffic());
        if (!isNap) {
            engine.waits().handOverToAgents(this);
        }
        parkNanos = hasDeadline ? Math.min(nanos, deadlineNanos - now()) : nanos;
        var _ = engine.callUnlocked(parking);
        noteAwake();
    }

    private @Nullable Void park() {
        scheduler.park(parkNanos);
        return null;
    }

    private long now() {
        long now = scheduler.nanoTime();
        if (!timed) {
            timed = true;
            startNanos = now;
        }
        return now;
    }
}
