package dev.oriel.window;

import dev.oriel.DynamicWindow;
import dev.oriel.window.memory.Attachments;
import java.lang.foreign.MemorySegment;

/** A window to which each rank attaches memory after its creation. */
final class RmaDynamicWindow extends RmaWindow implements DynamicWindow {
    RmaDynamicWindow(WindowHandler handler, MemorySegment empty) {
        super(handler, empty);
    }

    @Override
    public long attach(MemorySegment memory) {
        Attachments.requireServable(context, memory, parts.longAtomics, "attach");
        return context.engine().locked(() -> handler.attachments.attach(memory));
    }

    @Override
    public void detach(long offset) {
        context.engine().runLocked(() -> handler.attachments.detach(offset));
    }
}
