package dev.oriel.window;

import dev.oriel.DynamicWindow;
import dev.oriel.window.memory.Attachments;
import java.lang.foreign.MemorySegment;

/** A window whose memory comes and goes. */
final class RmaDynamicWindow extends RmaWindow implements DynamicWindow {
    RmaDynamicWindow(WindowHandler handler, MemorySegment empty) {
        super(handler, empty);
    }

    @Override
    public long attach(MemorySegment memory) {
        Attachments.requireServable(context, memory, parts.longAtomics, "attach");
        return context.engine().locked(() -> attachments.attach(memory));
    }

    @Override
    public void detach(long offset) {
        context.engine().runLocked(() -> attachments.detach(offset));
    }
}
