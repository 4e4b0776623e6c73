package dev.oriel.watch;

import dev.oriel.DynamicWindow;
import java.lang.foreign.MemorySegment;

/** A dynamic window that describes its calls to a watcher. */
final class WatchedDynamicWindow extends WatchedWindow implements DynamicWindow {
    private final DynamicWindow dynamic;

    WatchedDynamicWindow(DynamicWindow dynamic, Watcher watcher, Scope scope) {
        super(dynamic, watcher, scope);
        this.dynamic = dynamic;
    }

    @Override
    public long attach(MemorySegment memory) {
        return get(call(Call.Kind.ATTACH, "attach").to(rank()).writing(memory, null), () -> dynamic.attach(memory));
    }

    @Override
    public void detach(long offset) {
        run(call(Call.Kind.DETACH, "detach").at(offset, null), () -> dynamic.detach(offset));
    }
}
