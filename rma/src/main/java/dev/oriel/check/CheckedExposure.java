package dev.oriel.check;

import dev.oriel.Exposure;

/** An exposure that tells the checker that it has ended, maybe more than once. */
record CheckedExposure(Exposure exposure, Runnable onEnd) implements Exposure {
    @Override
    public boolean test() {
        boolean ended = exposure.test();
        if (ended) {
            onEnd.run();
        }
        return ended;
    }

    @Override
    public void close() {
        exposure.close();
        onEnd.run();
    }
}
