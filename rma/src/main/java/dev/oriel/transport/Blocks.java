package dev.oriel.transport;

/** Equal blocks, evenly spaced on both sides of a link. Mutable, so that a transfer allocates nothing. */
public final class Blocks {
    /** Larger blocks go one by one, as contiguous transfers. */
    public static final int MAX_BLOCK_BYTES = 16 * 1024;

    public long count;
    public int blockBytes;
    public long localOffset;
    public long localStrideBytes;
    public long remoteAddress;
    public long remoteStrideBytes;
}
