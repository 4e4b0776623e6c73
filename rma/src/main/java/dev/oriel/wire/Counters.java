package dev.oriel.wire;

/** What has passed through a rank's links. */
public final class Counters {
    public long fragmentsSent;
    public long fragmentsReceived;
    public long fragmentBytesSent;
    public long zeroCopyBytesSent;

    /** Users' bytes that went through a staging buffer on their way. */
    public long bytesCopied;
}
