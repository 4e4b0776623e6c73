package dev.oriel.transport;

/** What a transport saw when it lost a link. It is evidence: only the layers above decide who is at fault. */
public enum LinkLoss {
    /** This kernel says that the peer's process has ended, or the peer has said that it stopped. */
    ENDED,
    /** The connection was closed, reset or refused, as it is when a process ends. */
    CLOSED,
    /** The connection timed out, found no route or carried nonsense. */
    UNREACHABLE,
    /** A queue pair failed. The TCP link beside it may still work. */
    NIC_ERROR
}
