package dev.oriel.collective;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.OutOfResourcesException;
import dev.oriel.group.Context;
import dev.oriel.memory.Buffers;
import dev.oriel.progress.Wait;
import dev.oriel.shm.Mappings;
import dev.oriel.shm.SharedMemory;
import dev.oriel.shm.UnreachableMemoryException;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Topology;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/**
 * Shared memory in which a member leaves its part of each small all-reduce for its partners on the same host, which saves them
 * matching a message. Each partner has two cells, used in turn: no member can be two small all-reduces ahead of a partner.
 */
final class SharedCells {
    private static final int LINE_BYTES = 64;
    private static final int MAX_PARTNERS = 64;

    /** The partners' numbers, in the order of their cells. */
    private static final long DIRECTORY_BYTES = (long) MAX_PARTNERS * Integer.BYTES;

    /** A cell is the number of its small all-reduce, and then the contents. */
    private static final long CELL_BYTES =
            BitUtil.align(Long.BYTES + SmallAllReduce.DATA + SmallAllReduce.MAX_DATA_BYTES, 2 * LINE_BYTES);

    private static final VarHandle LONG = JAVA_LONG.varHandle();

    /** The cells that this member writes and reads for one partner.  */
    record Cells(Context context, int member, Channel channel, MemorySegment out, MemorySegment in) {
        void trade(long number, @Nullable MemorySegment given, @Nullable MemorySegment taken, long bytes, String call) {

            context.requireOpen(call);
            if (given != null) {
                write(number, given, bytes);
            }
            if (taken != null) {
                read(number, taken, bytes, call);
            }
        }

        private void write(long number, MemorySegment contents, long bytes) {
            long cell = (number & 1) * CELL_BYTES;
            Buffers.copy(contents, 0, out, cell + Long.BYTES, bytes);
            LONG.setRelease(Buffers.asNative(out), cell, number);
            channel.nudge();
        }

        private void read(long number, MemorySegment contents, long bytes, String call) {
            long cell = (number & 1) * CELL_BYTES;
            if ((long) LONG.getAcquire(Buffers.asNative(in), cell) != number) {
                try (Wait wait = context.await(call, member)) {
                    do {
                        context.requirePresent(member, call);
                        wait.pause();
                        context.requireAllAlive(call);
                    } while ((long) LONG.getAcquire(Buffers.asNative(in), cell) != number);
                }
            }
            Buffers.copy(in, cell + Long.BYTES, contents, 0, bytes);
        }
    }

    private final Context context;
    private final int[] partners;
    private final Mappings mappings = new Mappings();
    private MemorySegment own = MemorySegment.NULL;

    SharedCells(Context context, IntStream allPartners) {
        this.context = context;
        Topology topology = context.engine().topology();
        partners = allPartners
                .distinct()
                .filter(member -> topology.sharesMemoryWith(context.group().rankOf(member)))
                .toArray();
    }

    /** Returns no handle if there is no partner on this host, or no room. */
    SharedMemory.Handle create() {
        try {
            if (partners.length > 0) {
                SharedMemory memory =
                        context.engine().callUnlocked(() -> SharedMemory.create("cells", offsetOf(partners.length)));
                own = mappings.add(memory);
                MemorySegment.copy(partners, 0, own, JAVA_INT, 0, partners.length);
                return memory.handle();
            }
        } catch (OutOfResourcesException messagesWillDo) {
            // The members find out when they try to open it.
        }
        return SharedMemory.Handle.NONE;
    }

    /** Maps the partners' cells, and returns them by member; or nothing, if any cannot be mapped. */
    Optional<Map<Integer, Cells>> open(IntFunction<SharedMemory.Handle> handles) {
        Map<Integer, Cells> cells = new HashMap<>();
        try {
            for (int i = 0; i < partners.length; i++) {
                if (own.byteSize() == 0) {
                    return Optional.empty();
                }
                MemorySegment theirs = mappings.add(SharedMemory.open(handles.apply(partners[i])));
                int place = 0;
                while (theirs.getAtIndex(JAVA_INT, place) != context.self()) {
                    place++;
                }
                MemorySegment out = own.asSlice(offsetOf(i));
                cells.put(
                        partners[i],
                        new Cells(
                                context,
                                partners[i],
                                context.channelTo(partners[i]),
                                out,
                                theirs.asSlice(offsetOf(place))));
            }
            return Optional.of(cells);
        } catch (UnreachableMemoryException | OutOfResourcesException e) {
            return Optional.empty();
        }
    }

    void release() {
        mappings.close();
    }

    private static long offsetOf(int partner) {
        return DIRECTORY_BYTES + 2 * CELL_BYTES * partner;
    }
}
