/** The transport for InfiniBand and RoCE: one reliable queue pair for each peer, on one port of one NIC. */
@NullMarked
package dev.oriel.rdma;

import org.jspecify.annotations.NullMarked;
