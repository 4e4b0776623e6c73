package dev.oriel.conformance.mpi.programs;

import static mpi.MPI.INT;
import static mpi.MPI.OBJECT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.RankLeftException;
import dev.oriel.Route;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Optional;
import java.util.stream.IntStream;
import mpi.Comm;
import mpi.Datatype;
import mpi.Intracomm;
import mpi.MPI;
import mpi.MPIException;
import mpi.Request;
import mpi.Win;

/** What Oriel adds, and what Open MPI does not do. */
public final class BeyondTheLibraries extends Program {
    public void theCommunicatorBeneathHasTheSameMessages() throws Exception {
        Communicator beneath = world.communicator();
        beneath.send(next, 3, MemorySegment.ofArray(new int[] {rank}));
        int[] got = new int[1];
        world.recv(got, 1, INT, previous, 3);
        assertInts(got, previous);
        Intracomm reversed = Intracomm.of(beneath.split(0, -rank));
        assertEquals(MPI.SIMILAR, Comm.compare(world, reversed));
    }

    public void aLocalReductionTakesAFunction() throws Exception {
        int[] data = {1, 2};
        Comm.reduceLocal(new int[] {4, 5}, data, 2, INT, OpenMpiCollectives.joiningDigits());
        assertInts(data, 41, 52);
    }

    public void aBroadcastThatIsShorterThanItsReceivesLeavesTheRest() throws Exception {
        for (int count : new int[] {0, 1, 64, 65, 200}) {
            IntBuffer data = direct(ints(300, i -> rank == 1 ? i : -1));
            world.bcast(data, rank == 1 ? count : 300, INT, 1);
            assertInts(data, ints(300, i -> rank == 1 || i < count ? i : -1));
        }
    }

    /** Only rank 0 is interrupted, and the others keep it waiting. */
    private void despiteAnInterrupt(Runnable call) throws InterruptedException {
        if (rank == 0) {
            Thread.currentThread().interrupt();
        } else {
            Thread.sleep(50);
        }
        call.run();
        assertEquals(rank == 0, Thread.interrupted());
    }

    public void anInterruptEndsNoBlockingCallWhoseBufferIsInUse() throws Exception {
        int[] out = ints(100_000, i -> i + rank);
        int[] in = new int[out.length];
        despiteAnInterrupt(() -> world.sendRecv(out, out.length, INT, next, 0, in, in.length, INT, previous, 0));
        assertInts(in, ints(in.length, i -> i + previous));

        int[] one = {rank};
        despiteAnInterrupt(() -> {
            if (rank == 0) {
                world.sSend(one, 1, INT, 1, 0);
            } else if (rank == 1) {
                world.recv(one, 1, INT, 0, 0);
            }
        });
        assertInts(one, rank == 1 ? 0 : rank);

        Comm ring = world.createCart(new int[] {size}, new boolean[] {true}, false);
        int[] both = new int[2];
        ring.neighborAllGather(one, 1, INT, both, 1, INT);
        despiteAnInterrupt(() -> ring.neighborAllGather(new int[] {rank}, 1, INT, both, 1, INT));
        assertInts(both, previous, next);
        ring.free();
    }

    /** A message to oneself arrives at a poll, and so most often just after the wait has seen the interrupt. */
    public void anInterruptedWaitLosesNoMessage() throws Exception {
        int[] got = {-1, -1, -1};
        Request receive = world.Irecv(got, 0, 1, everyOtherInt(), rank, 0);
        Thread.currentThread().interrupt();
        assertThrows(MPIException.class, receive::Wait);
        world.Send(new int[] {4, 5}, 0, 2, INT, rank, 0);
        try {
            receive.Wait();
        } catch (MPIException interrupted) {
            assertFalse(receive.Is_null());
        }
        assertTrue(Thread.interrupted());
        receive.Wait();
        assertInts(got, 4, -1, 5);
    }

    /** A receive of this type is unpacked after it has completed. */
    private static Datatype everyOtherInt() {
        Datatype type = Datatype.createVector(2, 1, 2, INT);
        type.commit();
        return type;
    }

    public void aDynamicWindowTellsItsDisplacements() throws Exception {
        Win win = new Win(MPI.INFO_NULL, world);
        IntBuffer memory = direct(-1, -1);
        win.attach(memory, 2);
        int[] place = {win.displacementOf(memory)};
        world.sendRecvReplace(place, 1, INT, previous, 0, next, 0);
        win.fence(0);
        win.put(direct(rank), 1, INT, next, place[0] + Integer.BYTES, 1, INT);
        win.fence(0);
        assertInts(memory, -1, previous);
        win.detach(memory);
        assertRefused(MPI.ERR_BASE, () -> win.detach(memory));
        win.free();
    }

    public void oneByteIsSwappedWithoutItsNeighbours() throws Exception {
        ByteBuffer memory = MPI.newByteBuffer(4).put(0, new byte[] {1, 2, 3, 4});
        Win win = new Win(memory, 4, 1, MPI.INFO_NULL, world);
        ByteBuffer bytes = MPI.newByteBuffer(4).put(0, new byte[] {9, 3, 0, 0});
        win.fence(0);
        win.compareAndSwap(bytes, MPI.slice(bytes, 1), MPI.slice(bytes, 2), MPI.BYTE, next, 2);
        win.compareAndSwap(bytes, MPI.slice(bytes, 1), MPI.slice(bytes, 3), MPI.BYTE, next, 1);
        win.fence(0);
        assertInts(ints(4, memory::get), 1, 2, 9, 4);
        assertInts(ints(4, bytes::get), 9, 3, 3, 2);
        win.free();
    }

    public void aNewBufferIsMemoryThatPeersReachWithoutACopy() throws Exception {
        IntBuffer memory = MPI.newIntBuffer(1 << 18);
        Win win = new Win(memory, memory.capacity(), 1, MPI.INFO_NULL, world);
        IntBuffer source = direct(ints(memory.capacity(), i -> i + rank));
        win.fence(0);
        long before = world.communicator().statistics().bytesCopied();
        win.put(source, source.capacity(), INT, next, 0, source.capacity(), INT);
        win.fence(0);
        assertInts(memory, ints(memory.capacity(), i -> i + previous));
        boolean hasNoTcp =
                IntStream.range(0, size).noneMatch(peer -> world.communicator().routeTo(peer) == Route.TCP);
        assertTrue(!hasNoTcp || world.communicator().statistics().bytesCopied() - before < 4096);
        win.free();
    }

    /** The others see rank 0 leave, which it does only once both its receives have been seen to their end. */
    public void aFreedReceiveFillsItsBufferAndKeepsNoCommunicatorOpen() throws Exception {
        Intracomm copy = world.dup();
        IntBuffer got = direct(-1, -1, -1);
        if (rank == 0) {
            copy.iRecv(got, 1, everyOtherInt(), 1, 0).free();
            Request cancelled = copy.iRecv(direct(0), 1, INT, 1, 1);
            cancelled.cancel();
            cancelled.free();
            copy.free();
        }
        world.barrier();
        if (rank == 1) {
            copy.send(new int[] {4, 5}, 2, INT, 0, 0);
        }
        if (rank != 0) {
            assertInstanceOf(
                    RankLeftException.class,
                    assertThrows(MPIException.class, () -> copy.probe(0, 0)).getCause());
            copy.free();
        }
        world.barrier();
        assertInts(got, rank == 0 ? new int[] {4, -1, 5} : new int[] {-1, -1, -1});
    }

    public void objectsThatAreTooManyAreRefusedAndNotKept() throws Exception {
        Method internal = Class.forName("mpi.World").getDeclaredMethod("internal");
        internal.setAccessible(true);
        Object[] in = new Object[2];
        for (int room = 0; room < 2; room++) {
            for (int sent = room + 1; sent < 3; sent++) {
                int count = room;
                Object[] out = {new int[sent % 2 * 100_000], "b"};
                Request[] sends = {
                    world.Isend(out, 0, sent, OBJECT, next, 0), world.Isend(out, 0, sent, OBJECT, next, 0)
                };
                assertRefused(MPI.ERR_TRUNCATE, () -> world.Recv(in, 0, count, OBJECT, MPI.ANY_SOURCE, 0));
                Request receive = world.Irecv(in, 0, count, OBJECT, previous, 0);
                assertRefused(MPI.ERR_TRUNCATE, () -> {
                    while (receive.getStatus() == null) {
                        Thread.yield();
                    }
                });
                assertRefused(MPI.ERR_TRUNCATE, receive::Wait);
                Request.Waitall(sends);
            }
        }
        assertEquals(
                Optional.empty(),
                ((Communicator) internal.invoke(null)).tryProbe(Communicator.ANY_SOURCE, Communicator.ANY_TAG));
    }

    public void aRankThatLeavesEndsTheWaitForIt() throws Exception {
        Intracomm copy = world.dup();
        if (rank == 0) {
            copy.free();
        } else {
            MPIException failure = assertThrows(MPIException.class, () -> copy.Recv(new Object[1], 0, 1, OBJECT, 0, 0));
            assertInstanceOf(RankLeftException.class, failure.getCause());
        }
    }
}
