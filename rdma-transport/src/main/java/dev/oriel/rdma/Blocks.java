package dev.oriel.rdma;

import dev.oriel.datatype.Run;

/** Equal blocks, evenly spaced on both sides of a link. Mutable, so that a transfer allocates nothing. */
final class Blocks {
    /** Larger blocks go one by one, as contiguous transfers. */
    static final int MAX_BLOCK_BYTES = 16 * 1024;

    long count;
    int blockBytes;
    long localOffset;
    long localStrideBytes;
    long remoteAddress;
    long remoteStrideBytes;

    /** The side with the longer blocks is cut into pieces of the other's size, as far as its first block goes. */
    Blocks pair(Run local, long address, Run remote) {
        blockBytes = (int) Math.min(local.blockBytes, remote.blockBytes);
        boolean cutsLocal = local.blockBytes > blockBytes;
        boolean cutsRemote = remote.blockBytes > blockBytes;
        count = Math.min(
                cutsLocal ? local.blockBytes / blockBytes : local.count,
                cutsRemote ? remote.blockBytes / blockBytes : remote.count);
        localOffset = local.offset;
        localStrideBytes = cutsLocal ? blockBytes : local.strideBytes;
        remoteAddress = address + remote.offset;
        remoteStrideBytes = cutsRemote ? blockBytes : remote.strideBytes;
        return this;
    }
}
