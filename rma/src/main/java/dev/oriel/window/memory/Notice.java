package dev.oriel.window.memory;

import dev.oriel.window.memory.ControlBlock.Slot;

/** What one member tells another about an epoch. Each is a count in the receiver's control block. */
public enum Notice {
    FENCE(Slot.FENCES),
    POST(Slot.POSTS),
    COMPLETE(Slot.COMPLETES);

    private final Slot slot;

    Notice(Slot slot) {
        this.slot = slot;
    }

    public long from(int sender) {
        return slot.of(sender);
    }
}
