package dev.oriel.window;

import dev.oriel.DynamicWindow;
import java.lang.foreign.MemorySegment;

/** A window whose memory comes and goes. */
final class RmaDynamicWindow extends RmaWindow implements DynamicWindow {
    RmaDynamicWindow(Core core, Attachments attachments, MemorySegment empty) {
        super(core, attachments, empty);
    }

    @Override
    public long attach(MemorySegment memory) {
        Attachments.requireServable(context, memory, core.longAtomics(), "attach");
        engine.lock();
        try {
            return attachments.attach(memory);
        } finally {
            engine.unlock();
        }
    }

    @Override
    public void detach(long offset) {
        engine.lock();
        try {
            context.requireOpen("detach");
            attachments.detach(offset);
        } finally {
            engine.unlock();
        }
    }
}
