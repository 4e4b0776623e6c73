package dev.oriel.window;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.oriel.Window;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/**
 * A rank that repeats an exclusive lock takes it by one word, and a rank that wants it shared joins the queue. Each
 * must see the other. The actors are two ranks of a real job, which lasts as long as the JVM.
 */
@JCStressTest
@Outcome(id = "true, true", expect = ACCEPTABLE, desc = "Each was alone")
@Outcome(expect = FORBIDDEN, desc = "Both held the lock")
@State
public class FastLockStress {
    private static final List<Window> WINDOWS = TwoRanks.windows();

    /** Shared by all states, as the lock is. */
    private static final AtomicInteger HOLDERS = new AtomicInteger();

    @Actor
    public void exclusive(ZZ_Result alone) {
        try (var _ = WINDOWS.get(0).lockExclusive(0)) {
            alone.r1 = isAlone();
        }
    }

    @Actor
    public void shared(ZZ_Result alone) {
        try (var _ = WINDOWS.get(1).lockShared(0)) {
            alone.r2 = isAlone();
        }
    }

    private static boolean isAlone() {
        HOLDERS.incrementAndGet();
        Thread.onSpinWait();
        return HOLDERS.decrementAndGet() == 0;
    }
}
