package dev.oriel;

import dev.oriel.ffm.jdk.StopSignal;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.foreign.ValueLayout;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A group of ranks that create {@linkplain Window windows}, exchange messages and run collectives together. {@link
 * Oriel#join()} gives the first, the <i>world</i>.
 *
 * <h2>Messages</h2>
 *
 * A message has a tag of 0 or more. A receive names a sender or {@link #ANY_SOURCE} and a tag or {@link #ANY_TAG}, and
 * takes the oldest match; messages from one sender keep their order.
 *
 * <h2>Collectives</h2>
 *
 * Every member makes the same collective calls in the same order, one at a time. Creating a window or a communicator is
 * collective too. A collective ignores interrupts, and leaves the interrupt flag set. If a member cannot finish a
 * collective, as when its buffer is closed, it {@linkplain #revoke revokes} the communicator, so that the call ends on
 * the others as well.
 *
 * <h2>Exceptions</h2>
 *
 * Besides those that a method names, any call throws the following where they apply. The first three are thrown before
 * anything is sent.
 *
 * <ul>
 *   <li>{@link IndexOutOfBoundsException} if a rank is not a member, or a datatype leaves its segment;
 *   <li>{@link IllegalArgumentException} if a tag is negative, a destination is read-only, or a Java array, other than
 *       a {@code byte[]}, is taken for values of another type;
 *   <li>{@link IllegalStateException} if the communicator or a segment's arena is closed, or another thread is inside a
 *       collective on it, and {@link WrongThreadException} if a segment is confined to another thread;
 *   <li>{@link OrielException} if the members' collectives disagree in kind, root, size or type;
 *   <li>{@link RankFailedException} if a rank that the call needs has died: for a collective any member, and for {@code
 *       ANY_SOURCE} any whose death is not yet {@linkplain #acknowledgeFailures acknowledged};
 *   <li>{@link RankFailedException} that names the caller, once the caller itself counts as dead: after an {@link
 *       Error} inside a call, after its NIC has failed, or after the others have declared it dead;
 *   <li>{@link OutOfResourcesException} if {@code send} or {@code connect} needs a new connection and no file
 *       descriptor is free. It may be tried again;
 *   <li>{@link RankLeftException} if a rank that the call needs has closed the communicator;
 *   <li>{@link RevokedException} if the communicator is {@linkplain #revoke revoked}.
 * </ul>
 */
public interface Communicator extends AutoCloseable {
    /** Stands for no rank, like {@code MPI_PROC_NULL}: an operation on it does nothing. */
    int NO_RANK = -1;

    /** Lets a receive match a message from any rank. */
    int ANY_SOURCE = -2;

    /** Lets a receive match a message with any tag. */
    int ANY_TAG = -1;

    /**
     * What {@link #survive} or {@link Oriel#runLocal} runs on each member. It is a {@link Consumer} so that a lambda,
     * which fits the forms of those calls for both types, is not ambiguous.
     *
     * @param <X> the checked exception that it may throw, which the compiler infers
     */
    @FunctionalInterface
    interface Body<X extends Throwable> extends Consumer<Communicator> {
        /** Does this member's work. */
        void run(Communicator members) throws X;

        /** Calls {@link #run}, and lets a checked exception pass undeclared. */
        @Override
        @SuppressWarnings({"unchecked", "FunctionalInterfaceMethodChanged"})
        default void accept(Communicator members) {
            ((Body<RuntimeException>) this).run(members);
        }
    }

    /** Returns this rank's number, from 0 to {@code size() - 1}. */
    int rank();

    /** Returns the number of members, dead ones included. */
    int size();

    /**
     * Returns the number in {@code other} of this communicator's member {@code rank}, or {@link #NO_RANK} if it is not
     * a member there. It does not communicate, and works after either is closed.
     *
     * @throws IllegalArgumentException if {@code other} belongs to another job
     */
    int rankIn(Communicator other, int rank);

    /** Returns the transport that reaches a rank. Where that may be RDMA, this call connects to find out. */
    Route routeTo(int rank);

    /**
     * Connects to some ranks now, so that the first operation on each does not pay for it. Not collective.
     *
     * @throws OrielException if a rank cannot be reached
     */
    void connect(int... ranks);

    /**
     * Returns an arena of zeroed memory that any thread may use, and that RDMA moves without a copy. The caller closes
     * it. Its allocations throw {@link OutOfResourcesException} when memory runs out.
     */
    Arena newArena();

    /**
     * Returns an arena like {@link #newArena()}'s that cannot be closed. As with {@link Arena#ofAuto()}, its memory is
     * freed once the arena and all its segments are unreachable.
     */
    Arena newAutoArena();

    /** Returns a snapshot of the traffic of this whole rank, not just of this communicator. */
    Statistics statistics();

    // Windows

    /**
     * Creates a window over new, zeroed memory. This is the fastest kind: ranks on one host reach it with plain copies.
     * Collective.
     *
     * @param bytes the size of this rank's part; sizes may differ by rank, or be 0
     * @throws IllegalArgumentException if the size is negative
     * @throws OutOfResourcesException on all members, if any lacks the memory or cannot register it
     */
    Window allocate(long bytes, WindowOption... options);

    /**
     * Creates a window over the caller's native memory. Closing the window or the memory's arena ends the others'
     * access at once, so end with {@link Window#free()}. Collective.
     *
     * @throws IllegalArgumentException if the memory is on the heap, read-only or confined to a thread
     * @throws OutOfResourcesException on all members, if any cannot register its memory
     */
    Window expose(MemorySegment memory, WindowOption... options);

    /**
     * Creates a window with no memory, to which each rank attaches its own later. Collective.
     *
     * @throws OutOfResourcesException on all members, if any lacks the resources
     */
    DynamicWindow dynamic(WindowOption... options);

    // Messages

    /**
     * Sends all of {@code source}, which may be reused on return. A small message does not wait for its receive; a
     * large one may.
     */
    void send(int rank, int tag, MemorySegment source);

    /** Sends the elements of {@code source} that a type names. */
    void send(int rank, int tag, MemorySegment source, Datatype type);

    /**
     * Waits for the oldest message that matches, and copies it to the start of {@code destination}.
     *
     * @throws TruncatedMessageException if the message is longer than the destination
     * @throws OrielException if the thread is interrupted before a message matches; its interrupt flag stays set
     */
    Status receive(int rank, int tag, MemorySegment destination);

    /**
     * Receives into the places that a type names. A shorter message fills the first of them.
     *
     * @throws TruncatedMessageException if the message is longer than the type's size
     * @throws DatatypeMismatchException if the message ends inside an element
     * @throws OrielException if the thread is interrupted before a message matches; its interrupt flag stays set
     */
    Status receive(int rank, int tag, MemorySegment destination, Datatype type);

    /**
     * Receives a message of any size, into memory from an allocator.
     *
     * @throws OrielException if the thread is interrupted before a message matches; its interrupt flag stays set
     */
    Message receive(int rank, int tag, SegmentAllocator allocator);

    /**
     * Sends to one rank while it receives from another, so that a ring or a swap cannot deadlock. Either may be {@link
     * #NO_RANK} or this rank, and {@code from} may be {@link #ANY_SOURCE}. The source may be the destination.
     *
     * @param tag of both messages
     * @return the status of the message received
     * @throws TruncatedMessageException if that message is longer than the destination
     * @throws OrielException if the thread is interrupted before a message matches; its interrupt flag stays set. A
     *     call whose own message has to wait for its receiver ignores interrupts, as {@code send} does
     */
    Status sendReceive(int to, MemorySegment source, int from, MemorySegment destination, int tag);

    /**
     * Begins a send. The request completes when the source may be reused. A source that is confined to a thread may be
     * reused as soon as this call returns.
     */
    Request sendAsync(int rank, int tag, MemorySegment source);

    /** Begins a send of the elements that a type names. */
    Request sendAsync(int rank, int tag, MemorySegment source, Datatype type);

    /**
     * Begins a send whose request completes only after a receive has matched the message, like {@code MPI_Issend}. A
     * source that is confined to a thread may be reused as soon as this call returns.
     */
    Request synchronousSend(int rank, int tag, MemorySegment source);

    /**
     * Begins a receive; the request throws what the blocking call would. A destination that is confined to a thread is
     * filled in that thread's {@link Request#test()} or {@link Request#await()}.
     */
    Request receiveAsync(int rank, int tag, MemorySegment destination);

    /** Begins a receive into the places that a type names. */
    Request receiveAsync(int rank, int tag, MemorySegment destination, Datatype type);

    /**
     * Waits for a message that matches, and describes it without receiving it.
     *
     * @throws OrielException if the thread is interrupted before a message matches; its interrupt flag stays set
     */
    Status probe(int rank, int tag);

    /** Describes the oldest message that matches, if one has arrived, without receiving it. */
    Optional<Status> tryProbe(int rank, int tag);

    /**
     * Hands every matching message to a handler: first those that are waiting, in order, then each new one. The handler
     * runs serially, never on Oriel's progress thread, and a message's data is valid only until it returns.
     *
     * @throws IllegalStateException if an open subscription could match the same messages
     */
    Subscription subscribe(int rank, int tag, Consumer<Message> handler);

    // Collectives

    /** Waits until every member has called this. */
    void barrier();

    /** Copies the root's {@code data} into every other member's, which has the same size. */
    void broadcast(int root, MemorySegment data);

    /**
     * Combines all members' sources, element by element, into the root's result, which may be its source. The other
     * members' {@code result} is ignored.
     *
     * @throws IllegalArgumentException if the operator does not apply to the element or is {@link Op#REPLACE} or {@link
     *     Op#NO_OP}, the element is not in native byte order, or the sizes do not fit
     */
    void reduce(int root, MemorySegment source, MemorySegment result, MemoryLayout element, Op op);

    /** Reduces to the root with a user's function, in rank order. The element may be any layout. */
    void reduce(int root, MemorySegment source, MemorySegment result, MemoryLayout element, Reducer reducer);

    /**
     * Combines all members' sources, element by element, into every member's result, which may be its source. All get
     * identical bits.
     *
     * @throws IllegalArgumentException if the operator does not apply to the element or is {@link Op#REPLACE} or {@link
     *     Op#NO_OP}, the element is not in native byte order, or the sizes do not fit
     */
    void allReduce(MemorySegment source, MemorySegment result, MemoryLayout element, Op op);

    /**
     * Combines all members' sources with a user's function, in rank order, into every member's result, which may be its
     * source.
     *
     * @param element any layout; the function is never given part of one
     * @throws IllegalArgumentException if the segments differ in size or are not a whole number of elements
     */
    void allReduce(MemorySegment source, MemorySegment result, MemoryLayout element, Reducer reducer);

    // There is no int overload on purpose: it would capture callers' int arguments, and their sums would overflow.
    /**
     * Returns all members' values combined.
     *
     * @throws IllegalArgumentException if the operator does not apply or is {@link Op#REPLACE} or {@link Op#NO_OP}
     */
    long allReduce(long value, Op op);

    /**
     * Returns all members' values combined, with identical bits on each.
     *
     * @throws IllegalArgumentException if the operator does not apply or is {@link Op#REPLACE} or {@link Op#NO_OP}
     */
    double allReduce(double value, Op op);

    /**
     * Replaces each value with all members' values at its index, combined. The arrays have one length.
     *
     * @throws IllegalArgumentException if the operator does not apply or is {@link Op#REPLACE} or {@link Op#NO_OP}
     */
    default void allReduce(double[] values, Op op) {
        MemorySegment both = MemorySegment.ofArray(values);
        allReduce(both, both, ValueLayout.JAVA_DOUBLE, op);
    }

    /**
     * Replaces each value with all members' values at its index, combined. The arrays have one length.
     *
     * @throws IllegalArgumentException if the operator does not apply or is {@link Op#REPLACE} or {@link Op#NO_OP}
     */
    default void allReduce(float[] values, Op op) {
        MemorySegment both = MemorySegment.ofArray(values);
        allReduce(both, both, ValueLayout.JAVA_FLOAT, op);
    }

    /**
     * Replaces each value with all members' values at its index, combined. The arrays have one length.
     *
     * @throws IllegalArgumentException if the operator does not apply or is {@link Op#REPLACE} or {@link Op#NO_OP}
     */
    default void allReduce(long[] values, Op op) {
        MemorySegment both = MemorySegment.ofArray(values);
        allReduce(both, both, ValueLayout.JAVA_LONG, op);
    }

    /**
     * Replaces each value with all members' values at its index, combined. The arrays have one length.
     *
     * @throws IllegalArgumentException if the operator does not apply or is {@link Op#REPLACE} or {@link Op#NO_OP}
     */
    default void allReduce(int[] values, Op op) {
        MemorySegment both = MemorySegment.ofArray(values);
        allReduce(both, both, ValueLayout.JAVA_INT, op);
    }

    /**
     * Combines all members' sources, each of {@code size()} equal blocks, and gives block <i>i</i> of the outcome to
     * rank <i>i</i>, whose result is one block long. If the result is the source, that block goes to its start.
     *
     * @throws IllegalArgumentException if the operator does not apply to the element or is {@link Op#REPLACE} or {@link
     *     Op#NO_OP}, the element is not in native byte order, or the sizes do not fit
     */
    void reduceScatter(MemorySegment source, MemorySegment result, MemoryLayout element, Op op);

    /**
     * Combines the sources of ranks 0 to <i>i</i>, inclusive, into the result of rank <i>i</i>, which may be its
     * source.
     *
     * @throws IllegalArgumentException if the operator does not apply to the element or is {@link Op#REPLACE} or {@link
     *     Op#NO_OP}, the element is not in native byte order, or the sizes do not fit
     */
    void scan(MemorySegment source, MemorySegment result, MemoryLayout element, Op op);

    /** Scans with a user's function, in rank order. The element may be any layout. */
    void scan(MemorySegment source, MemorySegment result, MemoryLayout element, Reducer reducer);

    /**
     * Combines the sources of the ranks below <i>i</i> into the result of rank <i>i</i>, which may be its source. The
     * result of rank 0 is left as it was.
     *
     * @throws IllegalArgumentException if the operator does not apply to the element or is {@link Op#REPLACE} or {@link
     *     Op#NO_OP}, the element is not in native byte order, or the sizes do not fit
     */
    void exclusiveScan(MemorySegment source, MemorySegment result, MemoryLayout element, Op op);

    /** Scans the lower ranks with a user's function, in rank order. The element may be any layout. */
    void exclusiveScan(MemorySegment source, MemorySegment result, MemoryLayout element, Reducer reducer);

    /**
     * Joins all members' sources, of equal size, in rank order in the root's result. The other members' {@code result}
     * is ignored.
     *
     * @throws IllegalArgumentException if the root's result is not {@code size()} times as long as its source
     */
    void gather(int root, MemorySegment source, MemorySegment result);

    /**
     * Gathers sources of different sizes, back to back.
     *
     * @param byteSizes the size of each member's source; ignored except at the root
     * @throws IllegalArgumentException if there is not one size for each member, a size is negative, or the sizes do
     *     not fit the segments
     */
    void gather(int root, MemorySegment source, MemorySegment result, long[] byteSizes);

    /**
     * Cuts the root's source into {@code size()} equal blocks, and copies block <i>i</i> to the result of rank
     * <i>i</i>. The other members' {@code source} is ignored.
     *
     * @throws IllegalArgumentException if the root's source is not {@code size()} times as long as its result
     */
    void scatter(int root, MemorySegment source, MemorySegment result);

    /**
     * Scatters blocks of different sizes, which lie back to back.
     *
     * @param byteSizes the size of each member's result; ignored except at the root
     * @throws IllegalArgumentException if there is not one size for each member, a size is negative, or the sizes do
     *     not fit the segments
     */
    void scatter(int root, MemorySegment source, long[] byteSizes, MemorySegment result);

    /**
     * Joins all members' sources, of equal size, in rank order in every member's result. If the source is the result,
     * this member's block must be in its place already. The same holds at the root of a gather or a scatter.
     *
     * @throws IllegalArgumentException if the result is not {@code size()} times as long as the source
     */
    void allGather(MemorySegment source, MemorySegment result);

    /**
     * Gathers sources of different sizes, back to back, on every member.
     *
     * @param byteSizes the size of each member's source; the same on all
     * @throws IllegalArgumentException if there is not one size for each member, a size is negative, or the sizes do
     *     not fit the segments
     */
    void allGather(MemorySegment source, MemorySegment result, long[] byteSizes);

    /**
     * Cuts each source into {@code size()} equal blocks. Block <i>j</i> of rank <i>i</i> becomes block <i>i</i> of the
     * result of rank <i>j</i>. The result may be the source.
     *
     * @throws IllegalArgumentException if the segments differ in size, overlap in part, or cannot be cut evenly
     */
    void allToAll(MemorySegment source, MemorySegment result);

    /**
     * Exchanges blocks of different sizes, which lie back to back.
     *
     * @param sourceByteSizes how much goes to each member
     * @param resultByteSizes how much comes from each member
     * @throws IllegalArgumentException if there is not one size for each member, a size is negative, or the sizes do
     *     not fit the segments
     */
    void allToAll(MemorySegment source, long[] sourceByteSizes, MemorySegment result, long[] resultByteSizes);

    /**
     * Gives part <i>j</i> to rank <i>j</i>, which need not know its size, and returns the parts that came, by sender.
     * Each is a segment from the allocator, aligned to 8 bytes, and may be empty.
     *
     * @throws IllegalArgumentException if there is not one part for each member
     * @throws OrielException if another member's allocator throws; that member gets its own exception
     */
    MemorySegment[] allToAll(MemorySegment[] parts, SegmentAllocator allocator);

    // Asynchronous collectives

    /**
     * Begins a {@link #barrier}. Like every asynchronous collective, it advances while the program computes, and takes
     * its place among this communicator's collectives, blocking ones too, in the order of the calls. Bad arguments
     * throw at once; the request throws whatever else the blocking call would. Await it before closing the
     * communicator.
     *
     * <p>A source that is confined to a thread is copied. A result that is confined to a thread is filled in that
     * thread's {@link Request#test()} or {@link Request#await()}.
     */
    Request barrierAsync();

    /** Begins a {@link #broadcast}, as {@link #barrierAsync} describes. */
    Request broadcastAsync(int root, MemorySegment data);

    /** Begins a {@link #reduce}, as {@link #barrierAsync} describes. */
    Request reduceAsync(int root, MemorySegment source, MemorySegment result, MemoryLayout element, Op op);

    /** Begins an {@link #allReduce(MemorySegment, MemorySegment, MemoryLayout, Op)}. See {@link #barrierAsync}. */
    Request allReduceAsync(MemorySegment source, MemorySegment result, MemoryLayout element, Op op);

    /** Begins an {@link #allGather(MemorySegment, MemorySegment)}, as {@link #barrierAsync} describes. */
    Request allGatherAsync(MemorySegment source, MemorySegment result);

    /** Begins an {@link #allToAll(MemorySegment, MemorySegment)}, as {@link #barrierAsync} describes. */
    Request allToAllAsync(MemorySegment source, MemorySegment result);

    // New communicators

    /**
     * Returns a communicator of the members that give the same color, ordered by key and then by their rank here.
     * Collective.
     */
    Communicator split(int color, int key);

    /** Returns a communicator of the members that share memory with this one, in their order here. Collective. */
    Communicator splitByHost();

    /** Returns a communicator of the same members, whose messages and collectives never meet this one's. Collective. */
    Communicator duplicate();

    /**
     * Returns a communicator of some members, in the given order, like {@code MPI_Comm_create_group}. Only they call
     * this, all with the same arguments. It ignores interrupts, and the death of a rank that is not among them.
     *
     * @param tag tells apart calls that several threads make at once for the same members
     * @throws IllegalArgumentException if the members do not include this rank, or include a rank twice
     */
    Communicator subset(int[] members, int tag);

    // Failure

    /**
     * Runs {@code body} on all members, until it has returned on all of them. If a member dies, or the body throws on
     * it, the rest run the body again among themselves. The member whose body threw gets its own exception back.
     * Collective.
     *
     * <p>Each run gets a new communicator, which is closed after it. The body must close what it opens, and must let
     * Oriel's exceptions propagate, either directly or as the cause of others.
     *
     * {@snippet :
     * world.survive(team -> solve(team));
     * }
     */
    default <X extends Throwable> void survive(Body<X> body) throws X {
        RecoveryLoop.run(this, body);
    }

    /** Runs a consumer as {@link #survive(Body)} runs a body. */
    default void survive(Consumer<Communicator> body) {
        RecoveryLoop.run(this, body);
    }

    /**
     * Returns the same answer on all members: whether any has received SIGTERM. From the first call on, that signal no
     * longer ends this process, so the program can save its state and return. Collective.
     *
     * @throws UnsupportedOperationException if the JVM lacks the module {@code jdk.unsupported}, or runs with {@code -Xrs}
     */
    default boolean stopRequested() {
        return allReduce(StopSignal.hasArrived() ? 1 : 0, Op.MAX) == 1;
    }

    /** Returns the members known here to be dead, in order. It does not {@link #acknowledgeFailures}. */
    int[] failedRanks();

    /**
     * Makes every pending or later call on this communicator and its windows throw {@link RevokedException}, on every
     * member, and drops unmatched messages. Only {@link #agree}, {@link #shrink}, {@link #close} and the calls that do
     * not communicate go on working.
     *
     * <p>It is not collective and may be repeated. It waits only until the revocation has been sent, which then reaches
     * every member even if the caller then dies. Communicators split or duplicated from this one are not affected.
     */
    void revoke();

    /** Returns whether this rank knows of a revocation. */
    boolean isRevoked();

    /**
     * Returns the members known here to be dead, in order. From now on their deaths do not fail {@link #ANY_SOURCE}
     * receives, {@link Window#lockAll}, {@link Window#flushAll} or a wait for a signal without senders.
     */
    int[] acknowledgeFailures();

    /**
     * Returns the same value on every survivor: the logical AND of the votes. Every survivor's vote counts. It works
     * after deaths and on a revoked communicator, and when ranks die meanwhile. A member that calls {@link #shrink}
     * instead votes false, and one that has closed the communicator counts as a dead one. Collective over the
     * survivors.
     */
    boolean agree(boolean vote);

    /**
     * Returns a new communicator of the members that are neither dead nor have closed this one, in their order here. It
     * works on a revoked communicator, and when ranks die meanwhile. Collective over the survivors.
     */
    Communicator shrink();

    /** Ends the whole job, every rank of it, with an exit status. It does not return normally. */
    void abort(int exitStatus);

    /**
     * Leaves the communicator and cancels this rank's unmatched receives. An open subscription first handles the
     * messages that have reached it. The others see the departure only after this rank's earlier messages and
     * collectives. A derived communicator closes without waiting for any other rank's program. Closing the world
     * announces that the rank has left the job, and then keeps answering the others' operations until all have left. A
     * second call does nothing.
     *
     * @throws OrielException the first error that the clean-up met; the clean-up still finishes
     */
    @Override
    void close();
}
