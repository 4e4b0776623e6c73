package dev.oriel.wire;

import dev.oriel.Route;
import java.lang.System.Logger.Level;
import java.util.concurrent.TimeUnit;
import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/** A rank's log, and its events for Flight Recorder. Until that is started, none is even allocated. */
public final class Events {
    public static final long LONG_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private Events() {}

    /** Logs what a rank did or saw, as "Rank N event". */
    public static void log(int rank, Level level, String event, @Nullable Throwable cause) {
        System.getLogger("dev.oriel").log(level, "Rank " + rank + " " + event, cause);
    }

    public static void longWait(int rank, int peer, String awaited, long nanos, boolean over) {
        if (FlightRecorder.isInitialized()) {
            LongWait event = new LongWait();
            event.rank = rank;
            event.peer = peer;
            event.awaited = awaited;
            event.waited = nanos;
            event.over = over;
            event.commit();
        }
    }

    static void connection(int rank, int peer, Route route) {
        if (FlightRecorder.isInitialized()) {
            Connection event = new Connection();
            event.rank = rank;
            event.peer = peer;
            event.route = route.name();
            event.commit();
        }
    }

    public static void failure(int rank, int peer, String cause) {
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
