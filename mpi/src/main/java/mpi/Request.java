package mpi;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An operation that was begun. A request is <i>active</i> until a wait or a test has reported its end. */
public class Request implements Freeable {
    @Nullable
    Pending pending;

    Request(@Nullable Pending pending) {
        this.pending = pending;
    }

    /** Waits, and makes the request inactive. An inactive one gives an empty status. */
    private Status finish() {
        Pending active = pending;
        if (active == null) {
            return new Status();
        }
        try {
            Status status = active.await();
            pending = null;
            return status;
        } catch (MPIException e) {
            pending = active.hasEnded() ? null : active;
            throw e;
        }
    }

    private boolean isDone() {
        return pending == null || pending.isDone();
    }

    private static int[] active(@Nullable Request[] requests) {
        return IntStream.range(0, requests.length)
                .filter(i -> requests[i] != null && requests[i].pending != null)
                .toArray();
    }

    private static Status finish(Request[] requests, int index) {
        Status status = requests[index] == null ? new Status() : requests[index].finish();
        status.index = index;
        return status;
    }

    /** Returns the index of one that has ended. */
    private static int awaitAny(Request[] requests, int[] active) {
        dev.oriel.Request[] underWay = new dev.oriel.Request[active.length];
        Arrays.setAll(underWay, i -> requireNonNull(requests[active[i]].pending).request);
        return active[Errors.translating(() -> dev.oriel.Request.awaitAny(underWay))];
    }

    private static int @Nullable [] indicesOf(Status @Nullable [] statuses) {
        return statuses == null
                ? null
                : Arrays.stream(statuses).mapToInt(Status::getIndex).toArray();
    }

    // Open MPI

    /** The operation goes on. */
    @Override
    public void free() throws MPIException {
        if (pending != null) {
            pending.detach();
        }
        pending = null;
    }

    /** Only a receive that no message has matched is cancelled. */
    public final void cancel() throws MPIException {
        if (pending != null) {
            pending.cancel();
        }
    }

    public boolean isNull() {
        return pending == null;
    }

    public final Status waitStatus() throws MPIException {
        return finish();
    }

    public final void waitFor() throws MPIException {
        var _ = finish();
    }

    public final @Nullable Status testStatus() throws MPIException {
        return isDone() ? finish() : null;
    }

    public final boolean test() throws MPIException {
        return testStatus() != null;
    }

    /** As {@link #testStatus}, but the request stays active. */
    public final @Nullable Status getStatus() throws MPIException {
        return pending == null ? new Status() : pending.isDone() ? pending.await() : null;
    }

    public static Status waitAnyStatus(Request[] requests) throws MPIException {
        int[] active = active(requests);
        return active.length == 0 ? new Status() : finish(requests, awaitAny(requests, active));
    }

    public static int waitAny(Request[] requests) throws MPIException {
        return waitAnyStatus(requests).index;
    }

    public static @Nullable Status testAnyStatus(Request[] requests) throws MPIException {
        return active(requests).length == 0 ? new Status() : Testany(requests);
    }

    public static int testAny(Request[] requests) throws MPIException {
        Status status = Testany(requests);
        return status == null ? MPI.UNDEFINED : status.index;
    }

    /** Waits for all, even after one has failed, so that all their buffers may be reused. */
    public static Status[] waitAllStatus(Request[] requests) throws MPIException {
        Status[] statuses = new Status[requests.length];
        MPIException first = null;
        for (int i = 0; i < requests.length; i++) {
            try {
                statuses[i] = finish(requests, i);
            } catch (MPIException e) {
                first = first == null ? e : first;
            }
        }
        if (first != null) {
            throw first;
        }
        return statuses;
    }

    public static void waitAll(Request[] requests) throws MPIException {
        var _ = waitAllStatus(requests);
    }

    public static Status @Nullable [] testAllStatus(Request[] requests) throws MPIException {
        return Arrays.stream(active(requests)).allMatch(i -> requests[i].isDone()) ? waitAllStatus(requests) : null;
    }

    public static boolean testAll(Request[] requests) throws MPIException {
        return testAllStatus(requests) != null;
    }

    public static Status @Nullable [] waitSomeStatus(Request[] requests) throws MPIException {
        int[] active = active(requests);
        if (active.length == 0) {
            return null;
        }
        var _ = awaitAny(requests, active);
        return Testsome(requests);
    }

    public static int @Nullable [] waitSome(Request[] requests) throws MPIException {
        return indicesOf(waitSomeStatus(requests));
    }

    public static Status @Nullable [] testSomeStatus(Request[] requests) throws MPIException {
        return active(requests).length == 0 ? null : Testsome(requests);
    }

    public static int @Nullable [] testSome(Request[] requests) throws MPIException {
        return indicesOf(testSomeStatus(requests));
    }

    // mpiJava 1.2

    public Status Wait() throws MPIException {
        return finish();
    }

    public @Nullable Status Test() throws MPIException {
        return testStatus();
    }

    public boolean Is_null() throws MPIException {
        return pending == null;
    }

    public void Cancel() throws MPIException {
        cancel();
    }

    /** Does nothing. It is mpiJava's name for {@link #free}. */
    @Override
    @SuppressWarnings({"removal", "Finalize"})
    public void finalize() throws MPIException {}

    public static Status Waitany(Request[] requests) throws MPIException {
        return waitAnyStatus(requests);
    }

    /** Returns null unless an active request has ended. */
    public static @Nullable Status Testany(Request[] requests) throws MPIException {
        for (int i : active(requests)) {
            if (requests[i].isDone()) {
                return finish(requests, i);
            }
        }
        return null;
    }

    public static Status[] Waitall(Request[] requests) throws MPIException {
        return waitAllStatus(requests);
    }

    public static Status @Nullable [] Testall(Request[] requests) throws MPIException {
        return testAllStatus(requests);
    }

    public static Status @Nullable [] Waitsome(Request[] requests) throws MPIException {
        return waitSomeStatus(requests);
    }

    public static Status[] Testsome(Request[] requests) throws MPIException {
        return Arrays.stream(active(requests))
                .filter(i -> requests[i].isDone())
                .mapToObj(i -> finish(requests, i))
                .toArray(Status[]::new);
    }
}
