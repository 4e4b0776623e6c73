package dev.oriel.collective;

import dev.oriel.ffm.jdk.Buffers;
import dev.oriel.group.Context;
import dev.oriel.transport.Link;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a communicator's algorithms share: scratch memory, and the members' placement. */
final class Workspace {
    final Context context;
    final Scratch first;
    final Scratch second;
    private @Nullable Placement byHost;

    Workspace(Context context, Supplier<Arena> newArena) {
        this.context = context;
        first = new Scratch(context, newArena);
        second = new Scratch(context, newArena);
    }

    Placement byHost() {
        return byHost != null ? byHost : (byHost = Placement.byHost(context));
    }

    void copy(MemorySegment source, long from, MemorySegment destination, long to, long bytes) {
        if (bytes <= Link.FRAGMENT_BYTES) {
            Buffers.copyOrThrow(source, from, destination, to, bytes);
        } else if (!source.asSlice(from).equals(destination.asSlice(to))) {
            context.engine().unlocked(() -> Buffers.copyOrThrow(source, from, destination, to, bytes));
        }
    }
}
