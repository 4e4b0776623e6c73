package dev.oriel.check.order;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * State for each communicator or window. A control message may arrive before this rank has opened its communicator or
 * window, or after it has closed it, so a few that are not open are kept too. The caller synchronises.
 */
public final class ByScope<T> {
    private static final int MAX_NOT_OPEN = 64;

    private final Supplier<T> maker;
    private final Map<Long, T> open = new HashMap<>();
    private final LinkedHashMap<Long, T> notOpen = new LinkedHashMap<>(16, 0.75f, true);

    public ByScope(Supplier<T> maker) {
        this.maker = maker;
    }

    public T get(long id) {
        T state = open.containsKey(id) ? open.get(id) : notOpen.get(id);
        if (state == null) {
            state = maker.get();
            keep(id, state);
        }
        return state;
    }

    public void open(long id) {
        open.put(id, get(id));
        notOpen.remove(id);
    }

    public void close(long id) {
        T state = open.remove(id);
        if (state != null) {
            keep(id, state);
        }
    }

    public Stream<T> all() {
        return Stream.concat(open.values().stream(), notOpen.values().stream());
    }

    private void keep(long id, T state) {
        notOpen.put(id, state);
        if (notOpen.size() > MAX_NOT_OPEN) {
            notOpen.pollFirstEntry();
        }
    }
}
