package dev.oriel.group;

import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import dev.oriel.wire.RecordType;
import java.util.concurrent.TimeUnit;

/** Spreads the news that a context is revoked. Each member tells its neighbours, so that no death stops it. */
final class Revocation {
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private Revocation() {}

    static void forward(Context context) {
        Engine engine = context.engine();
        context.membership()
                .forEachNeighbour(
                        context.group(),
                        context.self(),
                        rank -> engine.channels()
                                .to(rank)
                                .newRecord(RecordType.REVOKE, context.id())
                                .append());
    }

    /** A notice that waits for its link to connect would die with this rank. */
    static void awaitSent(Context context) {
        Engine engine = context.engine();
        try (Wait wait = context.await("a revocation to leave", -1)) {
            context.membership().forEachNeighbour(context.group(), context.self(), rank -> {
                while (!engine.channels().hasSentAllTo(rank)
                        && !engine.isStopped()
                        && !wait.hasLasted(PATIENCE_NANOS)) {
                    wait.pauseBriefly();
                }
            });
        }
    }
}
