package dev.oriel.message;

import dev.oriel.datatype.CompiledType;
import dev.oriel.ffm.jdk.Arenas;
import dev.oriel.ffm.linux.HostMemory;
import dev.oriel.group.Context;
import dev.oriel.progress.Wait;
import dev.oriel.transport.BufferOwner;
import dev.oriel.transport.Link;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** One end of one message. Blocking calls reuse theirs. */
abstract class Transfer implements BufferOwner {
    final Messages messages;
    final TagSpace space;
    final Context context;

    String call = "";
    int peer;
    int tag;
    MemorySegment memory = MemorySegment.NULL;

    /** Where the message starts in the memory; 0 if there is a type. */
    long base;

    @Nullable
    CompiledType type;

    /** The size of the message, or of the room for it. */
    long bytes;

    long rendezvous;

    /** How many bytes of a rendezvous the receiver has accepted; {@link #position} of them have moved. */
    long accepted;

    long position;
    boolean done;

    @Nullable
    RuntimeException failure;

    @Nullable
    MessageRequest request;

    @Nullable
    Wait waiter;

    private @Nullable Arena staging;

    Transfer(Messages messages, TagSpace space) {
        this.messages = messages;
        this.space = space;
        context = space.context;
    }

    final void prepare(
            String call, int peer, int tag, MemorySegment memory, long base, @Nullable CompiledType type, long bytes) {
        this.call = call;
        this.peer = peer;
        this.tag = tag;
        this.memory = memory;
        this.base = base;
        this.type = type;
        this.bytes = bytes;
        position = 0;
        done = false;
        failure = null;
    }

    /** Ends the transfer with a failure, if it can no longer succeed and nothing is using its memory. */
    abstract void check();

    /** Whether it waits for the other end's call. Whatever changes that, or makes it hopeless, calls {@link #wake}. */
    abstract boolean isDormant();

    /** Whether the call may return while the transfer goes on, as a handler's send may. See {@link Subscriber}. */
    boolean isDetached() {
        return false;
    }

    /** Gives the memory back to a caller whose wait has thrown, and who may free it now. */
    void abandon() {
        onBufferLost();
        release();
    }

    @Override
    public final void onBufferLost() {
        fail(new IllegalStateException(
                context.cannot(call) + "the buffer's arena was closed, or its file cut short, while it was busy"));
    }

    /** Keeps the first failure, for when the transfer ends. */
    final void fail(@Nullable RuntimeException cause) {
        if (failure == null) {
            failure = cause;
        }
    }

    final void wake() {
        if (waiter != null) {
            waiter.wake();
        } else if (request != null) {
            request.wake();
        }
    }

    final void finish() {
        done = true;
        if (request != null) {
            request.onDone();
        } else {
            wake();
        }
    }

    /** Whether the memory can be handed to a socket or a NIC as it is. */
    final boolean isPlain() {
        return type == null && memory.isNative();
    }

    /** Replaces the memory with a private buffer, which any thread may touch. */
    @SuppressWarnings("MustBeClosedChecker") // By release().
    final void stage(long stagedBytes) {
        if (stagedBytes <= Link.FRAGMENT_BYTES) {
            memory = MemorySegment.ofArray(new byte[(int) stagedBytes]);
        } else {
            HostMemory.requireAvailable(stagedBytes, stagedBytes);
            staging = Arena.ofShared();
            memory = staging.allocate(stagedBytes);
        }
        base = 0;
        type = null;
    }

    final void release() {
        memory = MemorySegment.NULL;
        if (staging != null) {
            Arenas.closeWithoutStalling(staging, () -> {});
            staging = null;
        }
    }
}
