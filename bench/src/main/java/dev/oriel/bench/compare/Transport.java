package dev.oriel.bench.compare;

import java.util.Locale;

/** What a comparison runs over. */
enum Transport {
    SHM("Shared memory"),
    TCP("TCP");

    private final String title;

    Transport(String title) {
        this.title = title;
    }

    String title() {
        return title;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
