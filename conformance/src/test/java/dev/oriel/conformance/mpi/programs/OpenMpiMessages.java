package dev.oriel.conformance.mpi.programs;

import static mpi.MPI.INT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.IntBuffer;
import java.util.Arrays;
import mpi.Intracomm;
import mpi.MPI;
import mpi.Message;
import mpi.Prequest;
import mpi.Request;
import mpi.Status;

/** Sends and receives, on three ranks or more. */
public final class OpenMpiMessages extends Program {
    public void aStatusTellsTheSourceTheTagAndTheCount() throws Exception {
        IntBuffer got = direct(-1, -1, -1);
        Status status = world.sendRecv(new int[] {rank, 7}, 2, INT, next, 5, got, 3, INT, MPI.ANY_SOURCE, MPI.ANY_TAG);
        assertInts(got, previous, 7, -1);
        assertInts(new int[] {status.getSource(), status.getTag(), status.getCount(INT)}, previous, 5, 2);
    }

    public void everyKindOfArrayAndBufferTravelsAtEverySize() throws Exception {
        for (int count : new int[] {0, 1, 3000, 5000, 20_000, 70_000}) {
            int[] got = new int[count + 1];
            IntBuffer out = direct(ints(count + 1, i -> i + rank));
            world.sendRecv(MPI.slice(out, 1), count, INT, next, 0, MPI.slice(got, 1), count, INT, previous, 0);
            assertInts(got, ints(count + 1, i -> i == 0 ? 0 : i + previous));
        }
        boolean[] flags = {rank == 0, true, false};
        world.sendRecvReplace(flags, 3, MPI.BOOLEAN, next, 0, previous, 0);
        assertArrayEquals(new boolean[] {previous == 0, true, false}, flags);
        char[] text = ("rank " + rank).toCharArray();
        world.sendRecvReplace(text, text.length, MPI.CHAR, next, 0, previous, 0);
        assertEquals("rank " + previous, new String(text));
    }

    public void aSynchronousSendWaitsForItsReceive() throws Exception {
        Request send = world.isSend(direct(rank), 1, INT, next, 0);
        assertFalse(send.test());
        world.barrier();
        int[] got = new int[1];
        world.recv(got, 1, INT, previous, 0);
        send.waitFor();
        assertInts(got, previous);
        assertTrue(send.isNull());
    }

    public void aBufferedSendLetsItsBufferGo() throws Exception {
        int[] data = ints(100_000, i -> i + rank);
        MPI.attachBuffer(new byte[4 * data.length + MPI.BSEND_OVERHEAD]);
        world.bSend(data, data.length, INT, next, 0);
        Arrays.fill(data, -1);
        world.recv(data, data.length, INT, previous, 0);
        assertInts(data, ints(data.length, i -> i + previous));
        assertEquals(4 * data.length + MPI.BSEND_OVERHEAD, MPI.detachBuffer().length);
    }

    public void persistentRequestsRepeat() throws Exception {
        IntBuffer out = direct(0);
        IntBuffer in = direct(0);
        Prequest[] both = {world.recvInit(in, 1, INT, previous, 0), world.sendInit(out, 1, INT, next, 0)};
        for (int round = 0; round < 3; round++) {
            out.put(0, 10 * round + rank);
            Prequest.startAll(both);
            Request.waitAll(both);
            assertInts(in, 10 * round + previous);
        }
    }

    public void waitAnyReportsEachRequestOnce() throws Exception {
        IntBuffer in = direct(0, 0);
        Request[] both = {world.iRecv(in, 1, INT, previous, 0), world.iRecv(MPI.slice(in, 1), 1, INT, previous, 1)};
        assertFalse(Request.testAll(both));
        world.barrier();
        world.send(new int[] {11}, 1, INT, next, 1);
        assertEquals(1, Request.waitAny(both));
        world.barrier();
        world.send(new int[] {10}, 1, INT, next, 0);
        assertInts(Request.waitSome(both), 0);
        assertEquals(MPI.UNDEFINED, Request.waitAny(both));
        assertInts(in, 10, 11);
    }

    public void aProbeSizesTheReceive() throws Exception {
        assertNull(world.iProbe(previous, 9));
        world.barrier();
        Request send = world.iSend(direct(ints(rank + 1, i -> i)), rank + 1, INT, next, 9);
        assertEquals(previous + 1, world.probe(previous, MPI.ANY_TAG).getCount(INT));
        Message message = new Message();
        int[] got = new int[message.mProbe(previous, 9, world).getCount(INT)];
        assertNull(world.iProbe(previous, 9));
        message.mRecv(got, got.length, INT);
        assertInts(got, ints(previous + 1, i -> i));
        send.waitFor();
    }

    public void aReceiveCanBeCancelled() throws Exception {
        Request receive = world.iRecv(direct(0), 1, INT, previous, 0);
        receive.cancel();
        assertTrue(receive.waitStatus().isCancelled());
    }

    public void noRankSendsAndReceivesNothing() throws Exception {
        int[] data = {5};
        world.send(data, 1, INT, MPI.PROC_NULL, 0);
        Status status = world.recv(data, 1, INT, MPI.PROC_NULL, 0);
        assertInts(new int[] {data[0], status.getSource(), status.getCount(INT)}, 5, MPI.PROC_NULL, 0);
    }

    public void operationsOutliveTheirCommunicator() throws Exception {
        Intracomm copy = world.dup();
        IntBuffer in = MPI.newIntBuffer(100_000);
        Request[] both = {
            copy.iRecv(in, 100_000, INT, previous, 0),
            copy.iSend(direct(ints(100_000, i -> i + rank)), 100_000, INT, next, 0)
        };
        copy.free();
        assertTrue(copy.isNull());
        Request.waitAll(both);
        assertInts(in, ints(100_000, i -> i + previous));
    }

    public void aLargeSendOutlivesACommunicatorThatIsFreedBeforeTheReceive() throws Exception {
        Intracomm copy = world.dup();
        Request send = rank == 0 ? copy.iSend(direct(ints(100_000, i -> i)), 100_000, INT, 1, 0) : null;
        if (rank != 1) {
            copy.free();
        }
        world.barrier();
        if (rank == 0) {
            send.waitFor();
        } else if (rank == 1) {
            int[] got = new int[100_000];
            copy.recv(got, got.length, INT, 0, 0);
            assertInts(got, ints(got.length, i -> i));
            copy.free();
        }
    }

    public void aMessageThatIsTooLongIsRefused() throws Exception {
        world.setErrhandler(MPI.ERRORS_RETURN);
        Request send = world.iSend(direct(1, 2), 2, INT, next, 0);
        assertRefused(MPI.ERR_TRUNCATE, () -> world.recv(new int[1], 1, INT, previous, 0));
        send.waitFor();
    }
}
