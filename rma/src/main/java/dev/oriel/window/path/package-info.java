/**
 * How operations reach a target. {@code Targets} chooses a {@code Path} for each member: {@code MappedPath} for loads
 * and stores, {@code RemotePath} for RDMA or records, or {@code RingPath} for a mix of stores and records.
 */
@NullMarked
package dev.oriel.window.path;

import org.jspecify.annotations.NullMarked;
