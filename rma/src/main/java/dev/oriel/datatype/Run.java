package dev.oriel.datatype;

/** Equal blocks, evenly spaced. Mutable, so that walking a datatype allocates nothing. */
public final class Run {
    public long offset;
    public long blockBytes;
    public long strideBytes;
    public long count;

    public void set(long offset, long blockBytes, long strideBytes, long count) {
        this.offset = offset;
        this.blockBytes = blockBytes;
        this.strideBytes = strideBytes;
        this.count = count;
    }
}
