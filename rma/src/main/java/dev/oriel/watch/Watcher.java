package dev.oriel.watch;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Stands around every call that moves data or waits. */
public interface Watcher {
    /** Runs the body once, on this thread, and passes on what it returns or throws. */
    <T extends @Nullable Object> T watch(Call call, Supplier<T> body);

    /** Puts this watcher around another. */
    default Watcher around(Watcher inner) {
        Watcher outer = this;
        return new Watcher() {
            @Override
            public <T extends @Nullable Object> T watch(Call call, Supplier<T> body) {
                return outer.watch(call, () -> inner.watch(call, body));
            }
        };
    }
}
