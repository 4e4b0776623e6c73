package dev.oriel.launcher;

/** The JVM announces the Vector API's module on standard error, once per rank, and has no flag to stop that. */
final class IncubatorWarning {
    static final String MODULE = "jdk.incubator.vector";
    static final String LINE = "WARNING: Using incubator modules: " + MODULE;

    private IncubatorWarning() {}
}
