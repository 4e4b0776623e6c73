package dev.oriel.tools;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Route;
import dev.oriel.group.Activity;
import dev.oriel.group.Contexts;
import dev.oriel.progress.Engine;
import dev.oriel.tools.StatusPage.Figure;
import dev.oriel.wire.Counters;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** Rewrites a rank's {@link StatusPage} at each tick of the engine's timer, without allocating. */
final class StatusPublisher implements Runnable {
    private final Contexts contexts;
    private final Engine engine;
    private final MemorySegment page;
    private final Activity activity = new Activity();
    private final StringBuilder waits = new StringBuilder();

    StatusPublisher(Contexts contexts, MemorySegment page, long job) {
        this.contexts = contexts;
        engine = contexts.engine();
        this.page = page;
        set(Figure.JOB, job);
        set(Figure.RANK, engine.rank());
        set(Figure.SIZE, engine.topology().size());
    }

    @Override
    public void run() {
        try {
            contexts.report(activity);
            waits.setLength(0);
            engine.waits().describe(waits);
        } catch (OutOfMemoryError aStalePageWillDo) {
            return;
        }
        Counters counters = engine.counters();
        nextVersion();
        long millis = System.currentTimeMillis();
        if (counters.countsOperations) {
            set(Figure.COUNTED_MILLIS, get(Figure.COUNTED_MILLIS) + millis - get(Figure.MILLIS));
        }
        counters.countsOperations = millis < get(Figure.WATCHED_UNTIL_MILLIS);
        set(Figure.MILLIS, millis);
        set(Figure.SHARED_MEMORY_LINKS, engine.channels().connectedBy(Route.SHARED_MEMORY));
        set(Figure.RDMA_LINKS, engine.channels().connectedBy(Route.RDMA));
        set(Figure.TCP_LINKS, engine.channels().connectedBy(Route.TCP));
        set(Figure.OPERATIONS, counters.operations());
        set(Figure.OPERATION_BYTES, counters.operationBytes());
        set(Figure.FRAGMENTS_SENT, counters.fragmentsSent);
        set(Figure.FRAGMENTS_RECEIVED, counters.fragmentsReceived);
        set(Figure.BYTES_SENT, counters.fragmentBytesSent + counters.zeroCopyBytesSent);
        set(Figure.UNCONFIRMED_FRAGMENTS, activity.unconfirmedFragments);
        set(StatusPage.EPOCHS, activity.epochs);
        set(StatusPage.WAITS, waits);
        nextVersion();
    }

    private void nextVersion() {
        VarHandle.storeStoreFence();
        page.set(JAVA_LONG, StatusPage.VERSION, page.get(JAVA_LONG, StatusPage.VERSION) + 1);
        VarHandle.storeStoreFence();
    }

    private long get(Figure figure) {
        return page.get(JAVA_LONG, figure.offset());
    }

    private void set(Figure figure, long value) {
        page.set(JAVA_LONG, figure.offset(), value);
    }

    /** The texts are our own constants and numbers, so they are ASCII. */
    private void set(long offset, StringBuilder text) {
        int length = Math.min(text.length(), StatusPage.TEXT_BYTES - 1);
        for (int i = 0; i < length; i++) {
            page.set(JAVA_BYTE, offset + i, (byte) text.charAt(i));
        }
        page.set(JAVA_BYTE, offset + length, (byte) 0);
    }
}
