package dev.oriel.window;

/** Where a window's memory comes from. */
enum Kind {
    ALLOCATED("allocate"),
    EXPOSED("expose"),
    DYNAMIC("dynamic");

    final String factory;

    Kind(String factory) {
        this.factory = factory;
    }
}
