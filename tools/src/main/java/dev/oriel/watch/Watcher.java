package dev.oriel.watch;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Intercepts every call that moves data or waits. */
public interface Watcher {
    /** Must run the body once, on this thread, and pass on what it returns or throws. */
    <T extends @Nullable Object> T watch(Call call, Supplier<T> body);

    /** Combines two watchers. The inner one runs inside this one's body. */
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
