package dev.oriel.group;

import dev.oriel.failure.Membership;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import dev.oriel.wire.GroupRecords.Revoke;
import dev.oriel.wire.RecordType;

/** Spreads the news that a context is revoked. Each member tells its neighbours, so that no death stops it. */
final class Revocation {

    private Revocation() {}

    static void forward(Context context, String cause, int leaver) {
        Engine engine = context.engine();
        context.membership()
                .forEachNeighbour(
                        context.group(),
                        context.self(),
                        rank -> engine.channels()
                                .to(rank)
                                .newRecord(RecordType.REVOKE, context.id())
                                .set(Revoke.LEAVER, leaver)
                                .send(Membership.bytesOf(cause)));
    }

    /** Waits until the notices are sent, or they would be lost if this rank died. A verdict ends the wait too. */
    static void awaitSent(Context context) {
        Engine engine = context.engine();
        try (Wait wait = context.await("a revocation to be sent", -1)) {
            context.membership().forEachNeighbour(context.group(), context.self(), rank -> {
                while (!engine.channels().hasSentAllTo(rank) && !engine.isHalted()) {
                    wait.dependOn(rank);
                    wait.pauseBriefly();
                }
            });
        }
    }
}
