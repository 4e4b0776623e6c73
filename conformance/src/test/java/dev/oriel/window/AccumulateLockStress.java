package dev.oriel.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.oriel.Op;
import dev.oriel.Window;
import dev.oriel.failure.LossListener;
import dev.oriel.failure.Timeouts;
import dev.oriel.failure.Vitals;
import dev.oriel.group.Context;
import dev.oriel.group.Contexts;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Scheduler;
import dev.oriel.window.memory.ControlBlock;
import dev.oriel.window.memory.CpuAtomics;
import dev.oriel.wire.Group;
import dev.oriel.wire.Topology;
import java.lang.foreign.Arena;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.Z_Result;

/** The lock under which a CPU accumulates has one holder, whatever a waiter has heard of deaths. */
public final class AccumulateLockStress {
    private AccumulateLockStress() {}

    /** Two ranks of a real job add to one word. */
    @JCStressTest
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "Each saw a value of its own")
    @Outcome(expect = FORBIDDEN, desc = "An update was lost")
    @State
    public static class AmongTheLiving {
        private static final List<Window> WINDOWS = TwoRanks.lockedWindows();
        private long first;
        private long second;

        @Actor
        public void first() {
            first = WINDOWS.get(0).fetchAndOp(0, 0, JAVA_LONG, 1, Op.SUM);
        }

        @Actor
        public void second() {
            second = WINDOWS.get(1).fetchAndOp(0, 0, JAVA_LONG, 1, Op.SUM);
        }

        @Arbiter
        public void compare(Z_Result differ) {
            differ.r1 = first != second;
        }
    }

    /** The waiter's own rank has left the job while it waited. */
    @JCStressTest
    @Outcome(id = "0", expect = ACCEPTABLE, desc = "No update was lost")
    @Outcome(expect = FORBIDDEN, desc = "The lock was taken from a running holder")
    @State
    public static class WaiterHasLeft {
        private static final Context OTHER =
                rank(1, context -> context.membership().stopSelf("its NIC has failed"));
        private final Part part = new Part();

        @Actor
        public void holder() {
            part.addAsHolder();
        }

        @Actor
        public void waiter() {
            part.tryToAdd(OTHER);
        }

        @Arbiter
        public void count(I_Result lost) {
            lost.r1 = part.lostUpdates();
        }
    }

    /** The holder has been declared dead, and has yet to stop. */
    @JCStressTest
    @Outcome(id = "0", expect = ACCEPTABLE, desc = "No update was lost")
    @Outcome(expect = FORBIDDEN, desc = "The lock was taken from a running holder")
    @State
    public static class HolderIsDeclaredDead {
        private static final Context OTHER =
                rank(1, context -> context.membership().declareOnHearsay(0));
        private final Part part = new Part();

        @Actor
        public void holder() {
            part.addAsHolder();
        }

        @Actor
        public void waiter() {
            part.tryToAdd(OTHER);
        }

        @Arbiter
        public void count(I_Result lost) {
            lost.r1 = part.lostUpdates();
        }
    }

    /** A lock and the word that it guards. Rank 0 is the holder. */
    private static final class Part {
        private static final Context HOLDER = rank(0, _ -> {});
        private final ControlBlock control = new ControlBlock(Arena.ofAuto().allocate(Long.BYTES, Long.BYTES));
        private volatile int sum;
        private boolean holderAdded;
        private boolean waiterAdded;

        void addAsHolder() {
            holderAdded = tryToAddAs(HOLDER);
        }

        void tryToAdd(Context waiter) {
            waiterAdded = tryToAddAs(waiter);
        }

        int lostUpdates() {
            return (holderAdded ? 1 : 0) + (waiterAdded ? 1 : 0) - sum;
        }

        private boolean tryToAddAs(Context member) {
            CpuAtomics atomics = new CpuAtomics(control, member, 0, false);
            if (!atomics.tryLock()) {
                return false;
            }
            int old = sum;
            Thread.onSpinWait();
            sum = old + 1;
            atomics.unlock();
            return true;
        }
    }

    /** One of two ranks, with no transport, after something has happened to it. */
    private static Context rank(int rank, Consumer<Context> history) {
        Engine engine = new Engine(
                new Topology(rank, new int[2], new int[2], new BitSet(), new BitSet(), true, 1),
                Map.of(),
                Scheduler.SYSTEM);
        Context context = new Contexts(
                        engine,
                        new Timeouts(Long.MAX_VALUE, Long.MAX_VALUE),
                        new StillRunning(),
                        _ -> Vitals.State.UNKNOWN)
                .open(Contexts.WORLD_ID, Group.ofFirst(2));
        context.setHandler((_, _, _) -> true);
        engine.runLocked(() -> history.accept(context));
        return context;
    }

    private record StillRunning() implements LossListener {
        @Override
        public void onLoss(int rank, String cause, boolean mustEnd) {}

        @Override
        public boolean hasEnded(int rank) {
            return false;
        }
    }
}
