package dev.oriel.launcher;

import dev.oriel.ffm.pmi.PmiLine;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The launcher's side of PMI-1: a store of values, and a barrier that fails if a rank will never reach it. */
final class PmiStore {
    private static final int NONE = -1;

    private final Map<String, String> values = new HashMap<>();
    private final int[] barriersEntered;
    private final BitSet ended = new BitSet();
    private final BitSet finished = new BitSet();
    private final BitSet connected = new BitSet();
    private int arrivals;
    private int barriersPassed;

    PmiStore(int ranks) {
        barriersEntered = new int[ranks];
    }

    /** Returns the reply, which for a barrier means waiting for the other ranks. */
    synchronized String answer(int rank, PmiLine request) throws ProtocolException, InterruptedException {
        return switch (request.command()) {
            case "init" -> "cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=1";
            case "get_maxes" -> "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024";
            case "get_my_kvsname" -> "cmd=my_kvsname kvsname=oriel";
            case "put" -> {
                values.put(request.text("key"), request.text("value"));
                yield "cmd=put_result rc=0";
            }
            case "get" -> {
                String value = values.get(request.text("key"));
                yield "cmd=get_result " + (value == null ? "rc=-1" : "rc=0 value=" + value);
            }
            case "barrier_in" -> barrier(rank);
            case "finalize" -> {
                finished.set(rank);
                yield "cmd=finalize_ack";
            }
            default -> throw new ProtocolException("unknown PMI command");
        };
    }

    synchronized void setConnected(int rank, boolean isConnected) {
        connected.set(rank, isConnected);
        notifyAll();
    }

    /** Waits until all that an ended rank sent has been read. One that ended inside a barrier is not waited for. */
    synchronized void awaitHangUp(int rank, Duration longest) throws InterruptedException {
        long end = System.nanoTime() + longest.toNanos();
        while (connected.get(rank) && barriersEntered[rank] <= barriersPassed && end - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime());
        }
    }

    synchronized void onEnd(int rank) {
        ended.set(rank);
        notifyAll();
    }

    /** Whether the rank left the job normally, by closing its world. */
    synchronized boolean hasFinished(int rank) {
        return finished.get(rank);
    }

    private String barrier(int rank) throws InterruptedException {
        int barrier = ++barriersEntered[rank];
        if (++arrivals == barriersEntered.length) {
            arrivals = 0;
            barriersPassed++;
            notifyAll();
        }
        while (barriersPassed < barrier) {
            int absent = absentFrom(barrier);
            if (absent != NONE) {
                return "cmd=barrier_out rc=-1 " + PmiLine.ABSENT_RANK + "=" + absent;
            }
            wait();
        }
        return "cmd=barrier_out rc=0";
    }

    private int absentFrom(int barrier) {
        return ended.stream()
                .filter(rank -> barriersEntered[rank] < barrier)
                .findFirst()
                .orElse(NONE);
    }
}
