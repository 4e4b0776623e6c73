package dev.oriel;

import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.Optional;

/**
 * Memory of which each member of a {@link Communicator} owns a part, and which all can read and write without the
 * owner's help.
 *
 * <p>The rank that calls is the <i>origin</i>, and the rank that it names the <i>target</i>. Offsets are in bytes from
 * the start of the target's part. An operation on {@link Communicator#NO_RANK} does nothing. A group of ranks may be
 * empty, unsorted or hold the caller; duplicates and {@code NO_RANK} in it are ignored.
 *
 * <h2>Epochs</h2>
 *
 * An operation needs an open epoch that covers its target: between two {@linkplain #fence fences}, after {@link #start}
 * or {@link #exchange}, or under a lock, which makes a <i>passive</i> epoch. It may take effect at any time until a
 * flush or the end of the epoch. Only atomic calls (the accumulates, fetch-and-op and compare-and-exchange) keep their
 * order. Epochs belong to the rank, not to a thread.
 *
 * <h2>Buffers</h2>
 *
 * Any segment may be a source or a destination. Do not change a source, or access a destination, until a flush, the end
 * of the epoch or the completion of the operation's {@link Request}. With a segment that is confined to a thread, the
 * call waits until it no longer needs the segment. So to overlap transfers, use a shared arena, best one from {@link
 * Communicator#newArena()}.
 *
 * <h2>Exceptions</h2>
 *
 * Besides those that a method names, any call throws the following where they apply. The first four are thrown before
 * anything is sent. A method whose name ends in {@code Async} throws the same as the one without that suffix.
 *
 * <ul>
 *   <li>{@link IndexOutOfBoundsException} if a rank is not a member, or an access leaves the target's part or a
 *       segment;
 *   <li>{@link IllegalArgumentException} if an atomic call breaks the rule of {@link WindowOption#LONG_ATOMICS}, or an
 *       element or a datatype takes a Java array, other than a {@code byte[]}, for values of another type;
 *   <li>{@link IllegalStateException} if the window or a segment's arena is closed, and {@link WrongThreadException} if
 *       a segment is confined to another thread;
 *   <li>{@link EpochException} if no open epoch covers an operation's target;
 *   <li>{@link RankFailedException} if a rank that the call needs has died;
 *   <li>{@link RankLeftException} if a rank that the call needs has closed the window;
 *   <li>{@link RevokedException} if the communicator is revoked.
 * </ul>
 */
public interface Window extends AutoCloseable {
    /** Returns this rank's number among the window's members, which is that in the communicator that created it. */
    int rank();

    /** Returns the number of members. */
    int size();

    /**
     * Returns this rank's part, for plain loads and stores. It is empty in a {@link DynamicWindow}. It stays readable
     * after a failure or a revocation, until {@link #close()}.
     */
    MemorySegment local();

    /**
     * Returns a rank's part for plain loads and stores, if this rank can map it: its own, or in an allocated window
     * that of a rank reached by shared memory. Order such access with {@link #sync()} and a synchronising call. The
     * segment is valid until {@link #close()}.
     */
    Optional<MemorySegment> segmentOf(int rank);

    /** Returns the size in bytes of a rank's part. */
    long sizeOf(int rank);

    // Transfers

    /** Copies all of {@code source} to an offset in the target's part. */
    void put(int rank, long offset, MemorySegment source);

    /**
     * Copies all of {@code source} to the places that {@code targetType} names, from {@code offset} on.
     *
     * @throws IllegalArgumentException if the two sides differ in size
     */
    void put(int rank, long offset, Datatype targetType, MemorySegment source);

    /**
     * Copies the elements that {@code sourceType} names to the places that {@code targetType} names.
     *
     * @throws IllegalArgumentException if the two sides differ in size
     * @throws DatatypeMismatchException if the two types differ in their sequence of elements
     */
    void put(int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType);

    /**
     * Fills {@code destination} from an offset in the target's part. The data is there after a flush or the end of the
     * epoch.
     *
     * @throws IllegalArgumentException if the destination is read-only
     */
    void get(int rank, long offset, MemorySegment destination);

    /**
     * Fills {@code destination} from the places that {@code targetType} names, from {@code offset} on.
     *
     * @throws IllegalArgumentException if the two sides differ in size, or the destination is read-only
     */
    void get(int rank, long offset, Datatype targetType, MemorySegment destination);

    /**
     * Copies the elements that {@code targetType} names to the places that {@code destinationType} names.
     *
     * @throws IllegalArgumentException if the two sides differ in size, or the destination is read-only
     * @throws DatatypeMismatchException if the two types differ in their sequence of elements
     */
    void get(int rank, long offset, Datatype targetType, MemorySegment destination, Datatype destinationType);

    /**
     * Combines each element of {@code source} into the target's: {@code target = target op source}. Each element
     * changes atomically with respect to the window's other atomic calls, and those from one origin apply in order.
     *
     * @throws IllegalArgumentException if the operator does not apply to the element, the element is not in native byte
     *     order, or the source is not a whole number of elements
     */
    void accumulate(int rank, long offset, MemorySegment source, MemoryLayout element, Op op);

    /**
     * Accumulates all of {@code source} into the places that {@code targetType} names. The source is an array of the
     * type's element, so pairs keep their padding.
     *
     * @throws IllegalArgumentException if the operator does not apply to the element, the element is not in native byte
     *     order, or the two sides differ in size
     * @throws DatatypeMismatchException if the elements are not all of one kind
     */
    void accumulate(int rank, long offset, Datatype targetType, MemorySegment source, Op op);

    /**
     * Accumulates the elements that {@code sourceType} names into the places that {@code targetType} names.
     *
     * @throws IllegalArgumentException if the operator does not apply to the element, the element is not in native byte
     *     order, or the two sides differ in size
     * @throws DatatypeMismatchException if the elements are not all of one kind
     */
    void accumulate(int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType, Op op);

    /**
     * Accumulates, and fetches what each element held just before into {@code result}, where it is after a flush or the
     * end of the epoch. The result may overlap the source, at the cost of a copy. With {@link Op#NO_OP} the source is
     * ignored and may be empty.
     *
     * @throws IllegalArgumentException if the operator does not apply to the element, the element is not in native byte
     *     order, or the result is read-only, differs from the source in size or is not a whole number of elements
     */
    void getAccumulate(int rank, long offset, MemorySegment source, MemorySegment result, MemoryLayout element, Op op);

    /**
     * Accumulates into the places that {@code targetType} names, and fetches what they held. The source and the result
     * are arrays of the type's element.
     *
     * @throws IllegalArgumentException if the operator does not apply to the element, the element is not in native byte
     *     order, the sides differ in size, or the result is read-only
     * @throws DatatypeMismatchException if the elements are not all of one kind
     */
    void getAccumulate(int rank, long offset, Datatype targetType, MemorySegment source, MemorySegment result, Op op);

    /**
     * Accumulates and fetches, with a type for each of the three sides.
     *
     * @throws IllegalArgumentException if the operator does not apply to the element, the element is not in native byte
     *     order, the sides differ in size, or the result is read-only
     * @throws DatatypeMismatchException if the elements are not all of one kind
     */
    void getAccumulate(
            int rank,
            long offset,
            Datatype targetType,
            MemorySegment source,
            Datatype sourceType,
            MemorySegment result,
            Datatype resultType,
            Op op);

    // Transfers that can be awaited one by one

    /**
     * Begins the same operation as {@link #put(int, long, MemorySegment)}. The request completes when its source may be
     * reused.
     */
    Request putAsync(int rank, long offset, MemorySegment source);

    /**
     * Begins the same operation as {@link #put(int, long, Datatype, MemorySegment)}. The request completes when its
     * source may be reused.
     */
    Request putAsync(int rank, long offset, Datatype targetType, MemorySegment source);

    /**
     * Begins the same operation as {@link #put(int, long, Datatype, MemorySegment, Datatype)}. The request completes
     * when its source may be reused.
     */
    Request putAsync(int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType);

    /**
     * Begins the same operation as {@link #get(int, long, MemorySegment)}. The request completes when the data has
     * arrived.
     */
    Request getAsync(int rank, long offset, MemorySegment destination);

    /**
     * Begins the same operation as {@link #get(int, long, Datatype, MemorySegment)}. The request completes when the
     * data has arrived.
     */
    Request getAsync(int rank, long offset, Datatype targetType, MemorySegment destination);

    /**
     * Begins the same operation as {@link #get(int, long, Datatype, MemorySegment, Datatype)}. The request completes
     * when the data has arrived.
     */
    Request getAsync(int rank, long offset, Datatype targetType, MemorySegment destination, Datatype destinationType);

    /**
     * Begins the same operation as {@link #accumulate(int, long, MemorySegment, MemoryLayout, Op)}. The request
     * completes when its source may be reused.
     */
    Request accumulateAsync(int rank, long offset, MemorySegment source, MemoryLayout element, Op op);

    /**
     * Begins the same operation as {@link #accumulate(int, long, Datatype, MemorySegment, Op)}. The request completes
     * when its source may be reused.
     */
    Request accumulateAsync(int rank, long offset, Datatype targetType, MemorySegment source, Op op);

    /**
     * Begins the same operation as {@link #accumulate(int, long, Datatype, MemorySegment, Datatype, Op)}. The request
     * completes when its source may be reused.
     */
    Request accumulateAsync(
            int rank, long offset, Datatype targetType, MemorySegment source, Datatype sourceType, Op op);

    /**
     * Begins the same operation as {@link #getAccumulate(int, long, MemorySegment, MemorySegment, MemoryLayout, Op)}.
     * The request completes when the result has arrived.
     */
    Request getAccumulateAsync(
            int rank, long offset, MemorySegment source, MemorySegment result, MemoryLayout element, Op op);

    /**
     * Begins the same operation as {@link #getAccumulate(int, long, Datatype, MemorySegment, MemorySegment, Op)}. The
     * request completes when the result has arrived.
     */
    Request getAccumulateAsync(
            int rank, long offset, Datatype targetType, MemorySegment source, MemorySegment result, Op op);

    /**
     * Begins the same operation as {@link #getAccumulate(int, long, Datatype, MemorySegment, Datatype, MemorySegment,
     * Datatype, Op)}. The request completes when the result has arrived.
     */
    Request getAccumulateAsync(
            int rank,
            long offset,
            Datatype targetType,
            MemorySegment source,
            Datatype sourceType,
            MemorySegment result,
            Datatype resultType,
            Op op);

    // One value

    /**
     * Writes one {@code long} in the layout's byte order, not atomically.
     *
     * @throws IllegalArgumentException if the offset breaks the layout's alignment
     */
    void put(int rank, long offset, ValueLayout.OfLong layout, long value);

    /**
     * Reads one {@code long} in the layout's byte order, not atomically, and waits for it.
     *
     * @throws IllegalArgumentException if the offset breaks the layout's alignment
     */
    long get(int rank, long offset, ValueLayout.OfLong layout);

    /**
     * Combines a {@code long} into the target's, atomically.
     *
     * @throws IllegalArgumentException if the offset breaks the layout's alignment, the layout is not in native byte
     *     order, or the operator does not apply
     */
    void accumulate(int rank, long offset, ValueLayout.OfLong layout, long value, Op op);

    /**
     * Combines a {@code long} into the target's, atomically, and waits for the value that it held before.
     *
     * @throws IllegalArgumentException if the offset breaks the layout's alignment, the layout is not in native byte
     *     order, or the operator does not apply
     */
    long fetchAndOp(int rank, long offset, ValueLayout.OfLong layout, long value, Op op);

    /**
     * Replaces the target's {@code long} if it equals {@code expected}, atomically, and waits for the value that it
     * held before.
     *
     * @throws IllegalArgumentException if the offset breaks the layout's alignment, or the layout is not in native byte
     *     order
     */
    long compareAndExchange(int rank, long offset, ValueLayout.OfLong layout, long expected, long value);

    /**
     * Writes one {@code int} in the layout's byte order, not atomically.
     *
     * @throws IllegalArgumentException if the offset breaks the layout's alignment
     */
    void put(int rank, long offset, ValueLayout.OfInt layout, int value);

    /**
     * Reads one {@code int} in the layout's byte order, not atomically, and waits for it.
     *
     * @throws IllegalArgumentException if the offset breaks the layout's alignment
     */
    int get(int rank, long offset, ValueLayout.OfInt layout);

    /**
     * Combines an {@code int} into the target's, atomically.
     *
     * @throws IllegalArgumentException if the offset breaks the layout's alignment, the layout is not in native byte
     *     order, or the operator does not apply
     */
    void accumulate(int rank, long offset, ValueLayout.OfInt layout, int value, Op op);

    /**
     * Combines an {@code int} into the target's, atomically, and waits for the value that it held before.
     *
     * @throws IllegalArgumentException if the offset breaks the layout's alignment, the layout is not in native byte
     *     order, or the operator does not apply
     */
    int fetchAndOp(int rank, long offset, ValueLayout.OfInt layout, int value, Op op);

    /**
     * Replaces the target's {@code int} if it equals {@code expected}, atomically, and waits for the value that it held
     * before.
     *
     * @throws IllegalArgumentException if the offset breaks the layout's alignment, or the layout is not in native byte
     *     order
     */
    int compareAndExchange(int rank, long offset, ValueLayout.OfInt layout, int expected, int value);

    /**
     * Writes one {@code double} in the layout's byte order, not atomically.
     *
     * @throws IllegalArgumentException if the offset breaks the layout's alignment
     */
    void put(int rank, long offset, ValueLayout.OfDouble layout, double value);

    /**
     * Reads one {@code double} in the layout's byte order, not atomically, and waits for it.
     *
     * @throws IllegalArgumentException if the offset breaks the layout's alignment
     */
    double get(int rank, long offset, ValueLayout.OfDouble layout);

    /**
     * Combines a {@code double} into the target's, atomically.
     *
     * @throws IllegalArgumentException if the offset breaks the layout's alignment, the layout is not in native byte
     *     order, or the operator does not apply
     */
    void accumulate(int rank, long offset, ValueLayout.OfDouble layout, double value, Op op);

    /**
     * Combines a {@code double} into the target's, atomically, and waits for the value that it held before.
     *
     * @throws IllegalArgumentException if the offset breaks the layout's alignment, the layout is not in native byte
     *     order, or the operator does not apply
     */
    double fetchAndOp(int rank, long offset, ValueLayout.OfDouble layout, double value, Op op);

    // Signals

    /**
     * Puts, and adds 1 to a signal of the target once this data is visible there. It needs no flush, and the source may
     * be reused on return. Each rank has 256 signals per window: counters that start at 0 and only grow. A put outside
     * the memory attached to a dynamic window still signals, and the next flush throws for it.
     *
     * @throws IndexOutOfBoundsException if the signal is not from 0 to 255
     * @throws EpochException if this rank holds no lock on the target
     */
    void putAndSignal(int rank, long offset, MemorySegment source, int signal);

    /**
     * Adds 1 to a signal of the target once this rank's earlier puts and accumulates to it are visible there. It needs
     * no flush.
     *
     * @throws IndexOutOfBoundsException if the signal is not from 0 to 255
     * @throws EpochException if this rank holds no lock on the target
     */
    void signal(int rank, int signal);

    /**
     * Waits until one of this rank's signals has reached a count. It needs no epoch, and implies {@link #sync()}.
     *
     * @param senders the wait throws if one of these ranks dies, or all have closed the window. If none is given, it
     *     throws for any death that is not yet {@linkplain Communicator#acknowledgeFailures acknowledged}
     * @throws IndexOutOfBoundsException if the signal is not from 0 to 255
     * @throws OrielException if the thread is interrupted; its interrupt flag stays set
     */
    void awaitSignal(int signal, long atLeast, int... senders);

    /**
     * Waits as {@link #awaitSignal(int, long, int...)} does, for a limited time.
     *
     * @throws OrielTimeoutException if the time passes first
     */
    void awaitSignal(int signal, long atLeast, Duration timeout, int... senders);

    /**
     * Returns the count of one of this rank's signals, without waiting.
     *
     * @throws IndexOutOfBoundsException if the signal is not from 0 to 255
     */
    long signalCount(int signal);

    // Epochs

    /**
     * Completes all operations of the epoch that the last fence opened, and opens one in which every rank may access
     * every other. Collective.
     *
     * @param assertions {@link Assertion#NO_PRECEDE}, {@link Assertion#NO_SUCCEED}, both or neither
     * @throws IllegalArgumentException if an assertion does not apply to this call
     * @throws EpochException if this rank has another kind of epoch open
     * @throws RankFailedException if any member has died
     */
    void fence(Assertion... assertions);

    /**
     * Lets some origins access this rank's part, each in one epoch begun by {@link #start}. It does not wait.
     *
     * @throws EpochException if an exposure is already open
     */
    Exposure post(int... origins);

    /**
     * Posts as {@link #post(int...)} does, with {@link Assertion#NO_CHECK} if the origins give it too.
     *
     * @throws IllegalArgumentException if an assertion does not apply to this call
     * @throws EpochException if an exposure is already open
     */
    Exposure post(int[] origins, Assertion... assertions);

    /**
     * Opens an epoch for access to some targets. It does not wait: operations and {@link Epoch#close()}, which is
     * {@code MPI_Win_complete}, wait for the targets to {@link #post}.
     *
     * @throws EpochException if this rank has an access epoch open, other than a fence with no operations
     */
    Epoch start(int... targets);

    /**
     * Starts as {@link #start(int...)} does, with {@link Assertion#NO_CHECK} if the targets gave it too.
     *
     * @throws IllegalArgumentException if an assertion does not apply to this call
     * @throws EpochException if this rank has an access epoch open, other than a fence with no operations
     */
    Epoch start(int[] targets, Assertion... assertions);

    /**
     * Calls {@link #post} and {@link #start} with the same ranks, as for a halo exchange. {@link Epoch#close()}
     * completes this rank's operations, then waits for the neighbours'.
     *
     * @throws EpochException if {@link #post} or {@link #start} would
     */
    Epoch exchange(int... neighbours);

    /**
     * Locks a target against all other locks, and opens a passive epoch for access to it. Requests are served in order
     * of arrival. A thread whose rank holds the lock already waits its turn. {@link Epoch#close()} unlocks.
     *
     * <p>A lock that a rank held when it died is never released, since the data may be half changed: every request that
     * conflicts with it throws, now and later.
     *
     * @param assertions {@link Assertion#NO_CHECK} or none
     * @throws IllegalArgumentException if an assertion does not apply to this call
     * @throws EpochException if this rank has an epoch of {@link #start} open, or a fence with operations
     * @throws RankFailedException if the target has died, or a rank that held a lock on it
     */
    Epoch lockExclusive(int rank, Assertion... assertions);

    /**
     * Locks a target against exclusive locks, and opens a passive epoch for access to it. Threads of one rank share the
     * lock. {@link Epoch#close()} unlocks.
     *
     * @param assertions {@link Assertion#NO_CHECK} or none
     * @throws IllegalArgumentException if an assertion does not apply to this call
     * @throws EpochException if this rank has an epoch of {@link #start} open, or a fence with operations
     * @throws RankFailedException if the target has died, or a rank that held its exclusive lock
     */
    Epoch lockShared(int rank, Assertion... assertions);

    /**
     * Takes a shared lock on every member, in rank order, and opens a passive epoch for access to all. It is not
     * collective, but without {@link Assertion#NO_CHECK} it contacts every member: in a large job that uses no
     * exclusive locks, give that assertion.
     *
     * @param assertions {@link Assertion#NO_CHECK} or none
     * @throws IllegalArgumentException if an assertion does not apply to this call
     * @throws EpochException if this rank has an epoch of {@link #start} open, or a fence with operations
     * @throws RankFailedException if a death is not yet {@linkplain Communicator#acknowledgeFailures acknowledged}, or
     *     a dead rank held an exclusive lock
     */
    Epoch lockAll(Assertion... assertions);

    /**
     * Waits until the earlier operations of all this rank's threads on a target are complete: they are visible there,
     * their results have arrived here, and their sources may be reused.
     *
     * @throws EpochException if this rank holds no lock on the target
     */
    void flush(int rank);

    /**
     * Does {@link #flush} for every target.
     *
     * @throws EpochException if this rank has no passive epoch open
     * @throws RankFailedException if a death is not yet {@linkplain Communicator#acknowledgeFailures acknowledged}
     */
    void flushAll();

    /**
     * Waits until the earlier operations on a target are complete locally: their sources may be reused, and their
     * results have arrived. Puts and accumulates may not be visible there yet.
     *
     * @throws EpochException if this rank holds no lock on the target
     */
    void flushLocal(int rank);

    /**
     * Does {@link #flushLocal} for every target.
     *
     * @throws EpochException if this rank has no passive epoch open
     * @throws RankFailedException if a death is not yet {@linkplain Communicator#acknowledgeFailures acknowledged}
     */
    void flushLocalAll();

    /**
     * Orders this thread's plain loads and stores of the window's memory against other ranks' access: a memory barrier.
     * It needs no epoch.
     */
    void sync();

    // The end

    /**
     * Waits for all members to call this, then closes: {@code MPI_Win_free}. Use it where peers may still access
     * exposed or attached memory. The window is closed even if this call throws.
     *
     * @throws RankFailedException if any member has died
     */
    void free();

    /**
     * Completes this rank's operations, releases its locks and leaves the window, without waiting for any other rank's
     * program. The other members can access allocated memory until all have closed, but lose access to exposed and
     * attached memory at once. After a revocation or a target's death, this call abandons unfinished operations without
     * an exception, so end the epoch first where their outcome matters. A second call does nothing.
     *
     * @throws OrielException the first error that the clean-up met; the clean-up still finishes
     */
    @Override
    void close();
}
