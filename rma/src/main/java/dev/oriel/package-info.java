/**
 * One-sided communication between the ranks of a parallel job, over shared memory, RDMA and TCP.
 *
 * <h2>A first program</h2>
 *
 * Every rank runs the same program. It joins the job, and all allocate a {@link dev.oriel.Window}: memory of which each
 * owns a part that the others can read and write. Here each rank writes its number into its right neighbour's part:
 *
 * {@snippet :
 * try (Communicator world = Oriel.join(); Window window = world.allocate(8)) {
 *     window.fence();
 *     window.put((world.rank() + 1) % world.size(), 0, JAVA_LONG, world.rank());
 *     window.fence();
 *     System.out.println(window.local().get(JAVA_LONG, 0));
 * }
 * }
 *
 * Start it with {@code oriel run -n 4 Ring.java}, or in a unit test with {@link dev.oriel.Oriel#runLocal}.
 *
 * <h2>Epochs</h2>
 *
 * Operations are issued inside an <i>epoch</i>, and are complete when it ends. A fence ends one epoch and begins the
 * next on all ranks together. A lock needs no call by the target's program:
 *
 * {@snippet :
 * try (var _ = window.lockAll()) {
 *     long ticket = window.fetchAndOp(0, 0, JAVA_LONG, 1, Op.SUM);
 *     window.put(1, ticket * row.byteSize(), row);
 *     window.flush(1); // now visible at rank 1, and row is free
 * }
 * }
 *
 * <h2>Conventions</h2>
 *
 * <ul>
 *   <li>Semantics are those of MPI 4.1 in the unified memory model, and of ULFM for failures.
 *   <li>The target's rank and offset are the first arguments. Offsets and sizes are in bytes. A segment's size is the
 *       amount moved, unless a {@link dev.oriel.Datatype} describes it.
 *   <li>Any segment can be a source or a destination: native, heap or mapped, shared or confined.
 *   <li>Every call is thread-safe, and none throws a checked exception or accepts {@code null}.
 *   <li>Bad arguments throw the JDK's usual exceptions before anything is sent. Everything else is an {@link
 *       dev.oriel.OrielException}.
 *   <li>No call waits for ever for a rank that has died or left: it throws {@link dev.oriel.RankFailedException} or
 *       {@link dev.oriel.RankLeftException}.
 * </ul>
 */
@NullMarked
package dev.oriel;

import org.jspecify.annotations.NullMarked;
