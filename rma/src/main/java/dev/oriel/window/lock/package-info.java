/**
 * The locks of passive epochs, from {@code lockExclusive} to the words in the target's memory. {@code
 * docs/architecture.md} has the table of their states.
 *
 * <p>{@link dev.oriel.window.lock.Locks} begins and ends the epoch. {@code OriginLock} lines up this rank's threads,
 * and asks for the lock by one {@code LockProtocol}, which is chosen once for each target:
 *
 * <ul>
 *   <li>{@code MappedLock} joins the target's {@code LockQueue} itself, if the target is on this host.
 *   <li>{@code RecordLock} asks the target, whose {@code TargetLock} joins the queue for it.
 *   <li>{@code NicLock} claims the lock with an RDMA atomic. If it meets a rival, it falls back on {@code RecordLock}.
 * </ul>
 *
 * <p>{@code FastLock} skips all that for a repeated exclusive lock on this host. The queue and the two kinds of claim
 * exclude each other through the {@code LockWords}.
 */
@NullMarked
package dev.oriel.window.lock;

import org.jspecify.annotations.NullMarked;
