package dev.oriel.tools;

import dev.oriel.Route;
import dev.oriel.wire.Events;
import java.util.concurrent.TimeUnit;
import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Timespan;

/** A rank's events for Flight Recorder. Until that is started, none is even allocated. */
record FlightEvents(int rank) implements Events {
    private static final long LONG_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    @Override
    public void onLongWait(int peer, String awaited, long nanos, boolean over) {
        if (nanos >= LONG_WAIT_NANOS && FlightRecorder.isInitialized()) {
            LongWait event = new LongWait();
            event.rank = rank;
            event.peer = peer;
            event.awaited = awaited;
            event.waited = nanos;
            event.over = over;
            event.commit();
        }
    }

    @Override
    public void onConnection(int peer, Route route) {
        if (FlightRecorder.isInitialized()) {
            Connection event = new Connection();
            event.rank = rank;
            event.peer = peer;
            event.route = route.name();
            event.commit();
        }
    }

    @Override
    public void onDeath(int peer, String cause) {
        if (FlightRecorder.isInitialized()) {
            RankFailure event = new RankFailure();
            event.rank = rank;
            event.peer = peer;
            event.cause = cause;
            event.commit();
        }
    }

    @Category("Oriel")
    abstract static class RankEvent extends Event {
        int rank;
        int peer;
    }

    @Name("dev.oriel.LongWait")
    @Label("Long Wait")
    static final class LongWait extends RankEvent {
        String awaited = "";

        @Timespan
        long waited;

        boolean over;
    }

    @Name("dev.oriel.Connection")
    @Label("Connection")
    static final class Connection extends RankEvent {
        String route = "";
    }

    @Name("dev.oriel.RankFailure")
    @Label("Rank Failure")
    static final class RankFailure extends RankEvent {
        String cause = "";
    }
}
