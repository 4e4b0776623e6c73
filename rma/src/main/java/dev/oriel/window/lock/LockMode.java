package dev.oriel.window.lock;

/** Which lock a program has asked for. */
public enum LockMode {
    SHARED("lockShared"),
    EXCLUSIVE("lockExclusive"),
    ALL("lockAll"),

    // With NO_CHECK the program promises that nothing conflicts, so the target is not asked.
    UNCHECKED_SHARED("lockShared"),
    UNCHECKED_EXCLUSIVE("lockExclusive"),
    UNCHECKED_ALL("lockAll"),

    /** An exclusive lock that was taken as a {@link FastLock}. */
    FAST("lockExclusive");

    final String call;

    LockMode(String call) {
        this.call = call;
    }

    boolean isExclusive() {
        return this == EXCLUSIVE || this == UNCHECKED_EXCLUSIVE;
    }

    boolean isChecked() {
        return this != UNCHECKED_SHARED && this != UNCHECKED_EXCLUSIVE && this != UNCHECKED_ALL;
    }
}
