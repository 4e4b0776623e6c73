package dev.oriel.watch;

import dev.oriel.Communicator;
import dev.oriel.Epoch;
import dev.oriel.Exposure;
import dev.oriel.Status;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/** An epoch or an exposure that notifies the watcher before and after its first {@code close()}. */
final class WatchedEpoch implements Epoch, Exposure {
    private static final Status ENDED = new Status(Communicator.NO_RANK, Communicator.ANY_TAG, 0);

    private final Watched owner;
    private final Call begun;
    private final Runnable close;
    private final BooleanSupplier test;
    private final AtomicBoolean closed = new AtomicBoolean();

    WatchedEpoch(Watched owner, Call begun, Runnable close, BooleanSupplier test) {
        this.owner = owner;
        this.begun = begun;
        this.close = close;
        this.test = test;
    }

    @Override
    public boolean test() {
        return owner.get(owner.call(Call.Kind.OTHER, "test of " + begun.name), () -> {
            boolean ended = test.getAsBoolean();
            if (ended) {
                begun.ended(ENDED);
            }
            return ended;
        });
    }

    @Override
    public void close() {
        if (!closed.getAndSet(true)) {
            try {
                begun.ending();
            } finally {
                try {
                    owner.run(owner.call(Call.Kind.OTHER, "close of " + begun.name), close);
                } finally {
                    begun.ended(ENDED);
                }
            }
        }
    }
}
