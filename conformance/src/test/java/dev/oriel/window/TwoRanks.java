package dev.oriel.window;

import dev.oriel.Oriel;
import dev.oriel.Window;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A real job, which lasts as long as the JVM. It stands apart, since ranks can run no code of a class whose initialiser waits for them. */
final class TwoRanks {
    private TwoRanks() {}

    /** Each rank's end of one window of two longs. */
    static List<Window> windows() {
        List<CompletableFuture<Window>> windows = List.of(new CompletableFuture<>(), new CompletableFuture<>());
        Thread.ofPlatform()
                .daemon()
                .start(() -> Oriel.runLocal(2, world -> {
                    windows.get(world.rank()).complete(world.allocate(2 * Long.BYTES));
                    new CompletableFuture<Void>().join();
                }));
        return windows.stream().map(CompletableFuture::join).toList();
    }

    /** The same, inside an epoch on all ranks. */
    static List<Window> lockedWindows() {
        List<Window> windows = windows();
        windows.forEach(Window::lockAll);
        return windows;
    }
}
