package dev.oriel.check;

import dev.oriel.Assertion;
import dev.oriel.Epoch;
import dev.oriel.Exposure;
import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Optional;

/** A window that tells an {@link Audit} of its calls. */
class CheckedWindow extends CheckedTransfers {
    CheckedWindow(Window window, Audit audit) {
        super(window, audit);
    }

    @Override
    public int rank() {
        return window.rank();
    }

    @Override
    public int size() {
        return window.size();
    }

    @Override
    public MemorySegment local() {
        return window.local();
    }

    @Override
    public Optional<MemorySegment> segmentOf(int rank) {
        return window.segmentOf(rank);
    }

    @Override
    public long sizeOf(int rank) {
        return window.sizeOf(rank);
    }

    @Override
    public void putAndSignal(int rank, long offset, MemorySegment source, int signal) {
        window.putAndSignal(rank, offset, source, signal);
        audit.note(Operation.put(rank, Footprint.of(offset, source.byteSize())).awaited());
    }

    @Override
    public void signal(int rank, int signal) {
        audit.signal(rank);
        window.signal(rank, signal);
    }

    @Override
    public void awaitSignal(int signal, long atLeast, int... senders) {
        window.awaitSignal(signal, atLeast, senders);
    }

    @Override
    public void awaitSignal(int signal, long atLeast, Duration timeout, int... senders) {
        window.awaitSignal(signal, atLeast, timeout, senders);
    }

    @Override
    public long signalCount(int signal) {
        return window.signalCount(signal);
    }

    @Override
    public void fence(Assertion... assertions) {
        audit.fence(() -> window.fence(assertions));
    }

    @Override
    public Exposure post(int... origins) {
        return new CheckedExposure(window.post(origins), audit.posted(origins));
    }

    @Override
    public Exposure post(int[] origins, Assertion... assertions) {
        return new CheckedExposure(window.post(origins, assertions), audit.posted(origins));
    }

    @Override
    public Epoch start(int... targets) {
        return new CheckedEpoch(window.start(targets), audit.started(targets), () -> {});
    }

    @Override
    public Epoch start(int[] targets, Assertion... assertions) {
        return new CheckedEpoch(window.start(targets, assertions), audit.started(targets), () -> {});
    }

    @Override
    public Epoch exchange(int... neighbours) {
        return new CheckedEpoch(window.exchange(neighbours), audit.started(neighbours), audit.posted(neighbours));
    }

    @Override
    public Epoch lockExclusive(int rank, Assertion... assertions) {
        return audit.lock(rank, true, () -> window.lockExclusive(rank, assertions));
    }

    @Override
    public Epoch lockShared(int rank, Assertion... assertions) {
        return audit.lock(rank, false, () -> window.lockShared(rank, assertions));
    }

    @Override
    public Epoch lockAll(Assertion... assertions) {
        return audit.lock(Lock.ALL, false, () -> window.lockAll(assertions));
    }

    @Override
    public void flush(int rank) {
        audit.flush(rank);
        window.flush(rank);
    }

    @Override
    public void flushAll() {
        audit.flushAll();
        window.flushAll();
    }

    @Override
    public void flushLocal(int rank) {
        audit.flushLocal(rank);
        window.flushLocal(rank);
    }

    @Override
    public void flushLocalAll() {
        audit.flushLocalAll();
        window.flushLocalAll();
    }

    @Override
    public void sync() {
        window.sync();
    }

    @Override
    public void free() {
        audit.close();
        window.free();
    }

    @Override
    public void close() {
        audit.close();
        window.close();
    }
}
