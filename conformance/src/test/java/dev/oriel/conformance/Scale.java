package dev.oriel.conformance;

import java.time.Duration;

/** Fits tests to an emulated guest, which is about 20 times slower and sets {@code conformance.slow}. */
public final class Scale {
    /** The tag of tests that a slow machine leaves out, because they measure this JVM or need gigabytes. */
    public static final String FULL_SPEED_ONLY = "full-speed-only";

    /** The tag of a small subset that takes every path through a transport. */
    public static final String ESSENTIAL = "essential";

    /** The tag of tests that would fail under {@code --check}: they race on purpose, reach around Oriel or count links. */
    public static final String RACY = "racy";

    private static final int SLOWDOWN = 20;
    private static final int PATIENCE = 4;

    private Scale() {}

    public static boolean isSlow() {
        return Boolean.getBoolean("conformance.slow");
    }

    /** Returns the flags that {@code conformance.jvm} gives every JVM that a test starts, such as a class archive. */
    static String[] jvmFlags() {
        String flags = System.getProperty("conformance.jvm", "");
        return flags.isBlank() ? new String[0] : flags.strip().split(" +", -1);
    }

    /** Returns how many rounds or bytes to use here, given the number for a machine at full speed. */
    public static int down(int amount) {
        return isSlow() ? Math.ceilDiv(amount, SLOWDOWN) : amount;
    }

    /** Returns how long to wait here, given the time for a machine at full speed. */
    public static Duration up(Duration time) {
        return isSlow() ? time.multipliedBy(PATIENCE) : time;
    }
}
