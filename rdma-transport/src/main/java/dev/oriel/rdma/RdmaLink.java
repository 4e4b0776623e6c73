package dev.oriel.rdma;

import static java.util.Objects.requireNonNull;

import dev.oriel.datatype.Run;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.WorkRequests;
import dev.oriel.transport.BufferOwner;
import dev.oriel.transport.DirectLink;
import dev.oriel.transport.LinkLoss;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.TransportContext;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The life of one connection. While it is open, {@link OneSidedOperations} and {@link FragmentFlow} do its work. */
final class RdmaLink implements DirectLink {
    private enum State {
        CONNECTING,
        OPEN,
        /** Failed before it carried anything; the receiver has yet to hear. */
        UNUSABLE,
        /** Failed in use; the receiver has yet to hear. */
        LOST,
        CLOSED
    }

    /** Whether {@link LinkTable} gives it a turn in every poll. */
    boolean isAttended;

    private final int rank;
    private final Adapter adapter;
    private final LinkTable links;
    private final ConnectionSetup setup;
    private State state = State.CONNECTING;
    private String cause = "";

    // These two are null if the NIC refused a queue pair.
    private @Nullable SendQueue queue;
    private @Nullable FragmentFlow fragments;

    /** Null unless the link is open. */
    private @Nullable OneSidedOperations operations;

    RdmaLink(int rank, Adapter adapter, TransportContext context, LinkTable links) {
        this.rank = rank;
        this.adapter = adapter;
        this.links = links;
        setup = new ConnectionSetup(adapter, context, rank, this);
    }

    void start() {
        try {
            queue = new SendQueue(adapter, adapter.createQueuePair(), this::fail);
        } catch (Errno e) {
            fail(String.valueOf(
                    adapter.memlock.explain("create a queue pair", e).getMessage()));
            return;
        }
        fragments = new FragmentFlow(rank, adapter, queue);
        links.index(queue.pair.number(), this);
        setup.begin(queue);
    }

    @Override
    public boolean isConnected() {
        return operations != null;
    }

    @Override
    public long tryClaim() {
        return operations == null ? FULL : requireNonNull(fragments).tryClaim();
    }

    @Override
    public MemorySegment buffer() {
        return adapter.buffers.memory;
    }

    @Override
    public void send(int bytes) {
        if (operations != null) {
            Ordering ordering = operations.ordering;
            ordering.beforeSend();
            requireNonNull(fragments).send(bytes);
            ordering.afterSend();
        }
    }

    @Override
    public boolean isDrained() {
        return operations == null || requireNonNull(fragments).isDrained();
    }

    @Override
    public long tryWrite(MemorySegment source, long offset, long bytes, long address, int rkey) {
        return operations == null ? 0 : operations.write(source, offset, bytes, address, rkey);
    }

    @Override
    public long tryRead(MemorySegment destination, long offset, long bytes, long address, int rkey, BufferOwner owner) {
        return operations == null ? 0 : operations.read(destination, offset, bytes, address, rkey, owner);
    }

    @Override
    public long tryMove(
            boolean writes,
            MemorySegment local,
            Run localRun,
            long address,
            Run remoteRun,
            int rkey,
            BufferOwner owner) {
        long blockBytes = Math.min(localRun.blockBytes, remoteRun.blockBytes);
        if (blockBytes > Blocks.MAX_BLOCK_BYTES || (localRun.count == 1 && remoteRun.count == 1)) {
            return writes
                    ? tryWrite(local, localRun.offset, blockBytes, address + remoteRun.offset, rkey)
                    : tryRead(local, localRun.offset, blockBytes, address + remoteRun.offset, rkey, owner);
        }
        Blocks blocks = adapter.blocks.pair(localRun, address, remoteRun);
        return blockBytes * (writes ? tryWrite(local, blocks, rkey) : tryRead(local, blocks, rkey, owner));
    }

    /** Posts gather lists or chained requests, and returns how many whole blocks it took. */
    long tryWrite(MemorySegment source, Blocks blocks, int rkey) {
        return operations == null ? 0 : operations.transfer(WorkRequests.WRITE, source, blocks, rkey, null);
    }

    long tryRead(MemorySegment destination, Blocks blocks, int rkey, BufferOwner owner) {
        return operations == null ? 0 : operations.transfer(WorkRequests.READ, destination, blocks, rkey, owner);
    }

    @Override
    public Atomic newAtomic() {
        return new RdmaAtomic(this);
    }

    @Override
    public boolean tryAdd(long address, int rkey, long addend) {
        return operations != null && operations.fetchAdd(address, rkey, addend, null);
    }

    @Override
    public boolean tryFetchAdd(long address, int rkey, long addend, MemorySegment result) {
        return operations != null && operations.fetchAdd(address, rkey, addend, result);
    }

    @Override
    public boolean tryCompareSwap(long address, int rkey, long expected, long value, MemorySegment result) {
        return operations != null && operations.compareSwap(address, rkey, expected, value, result);
    }

    @Override
    public void fence() {
        if (operations != null) {
            operations.ordering.fence();
        }
    }

    @Override
    public boolean tryFlush() {
        return operations != null && operations.ordering.tryFlush();
    }

    @Override
    public long posted() {
        return queue == null ? 0 : queue.posted();
    }

    @Override
    public long completed() {
        return queue == null ? 0 : queue.completed();
    }

    @Override
    public long busyUntil() {
        return queue == null ? 0 : queue.busyUntil();
    }

    @Override
    public void close() {
        if (state == State.CLOSED) {
            return;
        }
        stop(State.CLOSED);
        links.retire(this);
    }

    boolean isConnecting() {
        return state == State.CONNECTING;
    }

    boolean isLost() {
        return state == State.LOST;
    }

    void open(OneSidedOperations ready) {
        state = State.OPEN;
        operations = ready;
    }

    void onNote(byte[] note) {
        if (isConnecting()) {
            setup.onNote(note);
        }
    }

    void checkDeadline() {
        if (isConnecting()) {
            setup.checkDeadline();
        }
    }

    /** Only the first failure is a cause; the rest follow from it. */
    void fail(String reason) {
        if (isConnecting()) {
            setup.onFailure(reason);
        } else if (state == State.OPEN) {
            end(State.LOST, setup.describe(reason));
        }
    }

    void endAsUnusable(String reason) {
        end(State.UNUSABLE, reason);
    }

    void onSendCompleted(long position) {
        if (state == State.OPEN || isConnecting()) {
            requireNonNull(queue).complete(position);
        }
    }

    void onReceived(Receiver receiver, long offset, int bytes, int immediate) {
        if (isConnecting()) {
            setup.advance();
            setup.onProvenByPeer();
        }
        if (state != State.OPEN && state != State.LOST) {
            return;
        }
        if (!requireNonNull(fragments).isValid(bytes, immediate)) {
            fail("it sent a fragment of %d bytes out of turn or of a wrong size".formatted(bytes));
            return;
        }
        fragments.receive(receiver, offset, bytes, immediate);
        if (fragments.hasWaiting() || fragments.owesCredit()) {
            links.attendTo(this);
        }
    }

    /** Whether {@link #attend} has something to tell the receiver. */
    boolean hasNews() {
        return state == State.UNUSABLE || state == State.LOST || hasWaitingFragments();
    }

    boolean needsAttention() {
        return hasNews()
                || isConnecting()
                || (state == State.OPEN && requireNonNull(fragments).owesCredit());
    }

    /**
     * Does what no completion prompts, and returns the amount of work done.
     *
     * @param mayReportLoss whether the completion queue was empty at the last poll, and the NIC was found healthy
     */
    int attend(Receiver receiver, boolean mayReportLoss) {
        int work = 0;
        while (hasWaitingFragments() && requireNonNull(fragments).deliverWaiting(receiver)) {
            work++;
        }
        switch (state) {
            case CONNECTING -> {
                setup.advance();
                return isConnecting() ? 0 : 1;
            }
            case OPEN -> requireNonNull(fragments).sendCreditIfOwed();
            case UNUSABLE -> {
                close();
                receiver.onUnusable(rank, cause);
                work++;
            }
            case LOST -> {
                if (mayReportLoss && !hasWaitingFragments()) {
                    close();
                    receiver.onLinkLost(rank, LinkLoss.NIC_ERROR, cause);
                    work++;
                }
            }
            case CLOSED -> {}
        }
        return work;
    }

    boolean mayBeDestroyed() {
        return !setup.isAttempting();
    }

    /** Frees the queue pair of a closed link. */
    void destroy() {
        if (queue != null && fragments != null) {
            links.unindex(queue.pair.number());
            queue.destroy();
            fragments.dropClaim();
        }
    }

    private boolean hasWaitingFragments() {
        return state != State.CLOSED && fragments != null && fragments.hasWaiting();
    }

    private void end(State verdict, String reason) {
        cause = reason;
        stop(verdict);
        links.attendTo(this);
    }

    private void stop(State next) {
        // During an attempt the peer has not been told that it may send, so there is nothing to stop.
        if (queue != null && (state == State.OPEN || isConnecting()) && !setup.isAttempting()) {
            queue.stop();
        }
        state = next;
        operations = null;
    }
}
