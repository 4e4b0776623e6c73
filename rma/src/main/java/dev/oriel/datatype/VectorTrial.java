package dev.oriel.datatype;

import dev.oriel.Op;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Decides when one of the {@link VectorKernels} takes over from the {@link ArrayKernels}. Until the JIT has compiled it,
 * it is a hundred times slower, and getting there takes a few tenths of a second. So once an operator has had that much
 * use, a thread of its own exercises the kernel until it wins a race.
 */
final class VectorTrial {
    private static final long BYTES_BEFORE_TRIAL = 64 << 20;
    private static final int EXERCISE_BYTES = 256;
    private static final int EXERCISES_PER_RACE = 500;
    private static final int RACE_BYTES = 16 << 10;
    private static final int MAX_RACES = 1000;
    private static final int PAUSE_MILLIS = 5;

    private static final Op[] OPERATORS = Op.values();
    private static final VectorTrial[] ALL = new VectorTrial[OPERATORS.length * Primitive.values().length];

    static {
        for (int i = 0; i < ALL.length; i++) {
            ALL[i] = new VectorTrial(OPERATORS[i % OPERATORS.length], Primitive.fromCode(i / OPERATORS.length));
        }
    }

    private final Op op;
    private final Primitive kind;
    private final AtomicBoolean begun = new AtomicBoolean();
    /** Threads that race here lose a few counts. */
    private long bytesSeen;

    private volatile boolean won;

    private VectorTrial(Op op, Primitive kind) {
        this.op = op;
        this.kind = kind;
    }

    /** Counts a use of an operator, and tells whether vectors should serve it. */
    @SuppressWarnings("EnumOrdinal") // Only an index.
    static boolean prefersVectors(Op op, Primitive kind, long bytes) {
        VectorTrial trial = ALL[kind.code() * OPERATORS.length + op.ordinal()];
        return trial.won || trial.count(bytes);
    }

    private boolean count(long bytes) {
        if (bytesSeen < BYTES_BEFORE_TRIAL && (bytesSeen += bytes) >= BYTES_BEFORE_TRIAL && !begun.getAndSet(true)) {
            try {
                Thread.ofPlatform()
                        .daemon()
                        .inheritInheritableThreadLocals(false)
                        .name("oriel-vectors")
                        .start(this::run);
            } catch (OutOfMemoryError arraysWillDo) {
                // No thread could be had.
            }
        }
        return false;
    }

    private void run() {
        try (Arena confined = Arena.ofConfined();
                Arena shared = Arena.ofShared()) {
            // Code that has met only one kind of arena is thrown away at the first use of another.
            MemorySegment[] memory = {
                confined.allocate(RACE_BYTES, 64),
                shared.allocate(RACE_BYTES, 64),
                Arena.ofAuto().allocate(RACE_BYTES, 64)
            };
            for (int race = 0; race < MAX_RACES && !won; race++) {
                for (int i = 0; i < EXERCISES_PER_RACE; i++) {
                    VectorKernels.apply(op, kind, memory[i % 3], 0, memory[i / 3 % 3], 0, EXERCISE_BYTES);
                }
                won = vectorsAreFaster(memory[0], memory[1]);
                Thread.sleep(PAUSE_MILLIS);
            }
        } catch (NoClassDefFoundError | OutOfMemoryError | InterruptedException arraysWillDo) {
            // As in a JVM without the module.
        }
    }

    private boolean vectorsAreFaster(MemorySegment target, MemorySegment operands) {
        long byVectors = Long.MAX_VALUE;
        long byArrays = Long.MAX_VALUE;
        for (int heat = 0; heat < 3; heat++) {
            long start = System.nanoTime();
            VectorKernels.apply(op, kind, target, 0, operands, 0, RACE_BYTES);
            long middle = System.nanoTime();
            ArrayKernels.apply(op, kind, target, 0, operands, 0, RACE_BYTES);
            byVectors = Math.min(byVectors, middle - start);
            byArrays = Math.min(byArrays, System.nanoTime() - middle);
        }
        return byVectors < byArrays;
    }
}
