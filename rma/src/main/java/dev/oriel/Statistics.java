package dev.oriel;

/** A snapshot of one rank's traffic since it joined the job, over all its communicators and windows. */
public interface Statistics {
    /** Returns how many bytes went through staging buffers instead of moving directly from source to destination. */
    long bytesCopied();

    /** Returns how many fragments this rank has sent. A fragment is a batch of small operations for one peer. */
    long fragmentsSent();

    /** Returns how many fragments this rank has received. */
    long fragmentsReceived();

    /** Returns how many peers this rank is connected to. */
    int links();
}
