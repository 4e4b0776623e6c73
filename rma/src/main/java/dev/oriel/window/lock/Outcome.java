package dev.oriel.window.lock;

/** What has become of a request for a lock. */
enum Outcome {
    GRANTED,

    /** Another member holds the lock or is ahead in the queue. Its unlock wakes the waiters. */
    WAITING,

    /** A member holds the lock through its NIC. Its unlock wakes no one, so the waiter must keep looking. */
    WAITING_FOR_NIC,

    /** The holder has died. The lock is never granted again, since the data may be half changed. */
    HOLDER_DEAD;

    boolean isWaiting() {
        return this == WAITING || this == WAITING_FOR_NIC;
    }
}
