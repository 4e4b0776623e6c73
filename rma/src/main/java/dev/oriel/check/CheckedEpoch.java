package dev.oriel.check;

import dev.oriel.Epoch;
import java.util.concurrent.atomic.AtomicBoolean;

/** An epoch that tells the checker of its first {@code close()}: beforehand, and again if that succeeds. */
final class CheckedEpoch implements Epoch {
    private final Epoch epoch;
    private final Runnable beforeClose;
    private final Runnable afterClose;
    private final AtomicBoolean closed = new AtomicBoolean();

    CheckedEpoch(Epoch epoch, Runnable beforeClose, Runnable afterClose) {
        this.epoch = epoch;
        this.beforeClose = beforeClose;
        this.afterClose = afterClose;
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            try {
                beforeClose.run();
            } finally {
                epoch.close();
            }
            afterClose.run();
        }
    }
}
