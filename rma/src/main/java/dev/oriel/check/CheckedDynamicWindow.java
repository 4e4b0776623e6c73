package dev.oriel.check;

import dev.oriel.DynamicWindow;
import java.lang.foreign.MemorySegment;

/** A dynamic window whose calls are checked. */
final class CheckedDynamicWindow extends CheckedWindow implements DynamicWindow {
    private final DynamicWindow dynamic;

    CheckedDynamicWindow(DynamicWindow dynamic, Audit audit) {
        super(dynamic, audit);
        this.dynamic = dynamic;
    }

    @Override
    public long attach(MemorySegment memory) {
        return dynamic.attach(memory);
    }

    @Override
    public void detach(long offset) {
        dynamic.detach(offset);
    }
}
