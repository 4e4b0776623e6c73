package dev.oriel.watch;

import dev.oriel.Request;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a watched communicator and a watched window share. */
abstract class Watched {
    final Watcher watcher;
    final Scope scope;

    Watched(Watcher watcher, Scope scope) {
        this.watcher = watcher;
        this.scope = scope;
    }

    Call call(Call.Kind kind, String name) {
        return new Call(kind, name, scope);
    }

    final void run(Call call, Runnable body) {
        var _ = watcher.<@Nullable Object>watch(call, () -> {
            body.run();
            return null;
        });
    }

    final <T> T get(Call call, Supplier<T> body) {
        return watcher.watch(call, body);
    }

    final Request start(Call call, Supplier<Request> body) {
        call.isAsync = true;
        return new WatchedRequest(this, call, get(call, body));
    }
}
