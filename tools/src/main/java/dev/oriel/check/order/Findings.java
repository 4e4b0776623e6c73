package dev.oriel.check.order;

import dev.oriel.OrielException;
import dev.oriel.progress.Engine;
import java.lang.System.Logger.Level;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** Logs each fault when it is found, but fails the rank only at the end, so that one run shows all faults. */
public final class Findings implements AutoCloseable {
    private final Engine engine;
    private final Map<Object, String> byCause = new LinkedHashMap<>();
    private final Set<Object> warned = new HashSet<>();

    public Findings(Engine engine) {
        this.engine = engine;
    }

    /**
     * Reports a fault, unless one with an equal cause was reported: a loop repeats its faults.
     *
     * @param description ends the sentence "Rank N found ..."
     */
    public synchronized void report(Object cause, Supplier<String> description) {
        byCause.computeIfAbsent(cause, _ -> {
            String text = description.get();
            engine.log(Level.ERROR, "found " + text);
            return text;
        });
    }

    /** Logs something that works in this run but may fail in another. A warning does not fail the job. */
    public synchronized void warn(Object cause, Supplier<String> description) {
        if (warned.add(cause)) {
            engine.log(Level.WARNING, "warns of " + description.get());
        }
    }

    /** Throws if anything was found since the last call. */
    @Override
    public synchronized void close() {
        List<String> all = List.copyOf(byCause.values());
        byCause.clear();
        if (!all.isEmpty()) {
            String which = all.size() == 1 ? "It found " : "The first of its " + all.size() + " findings is ";
            throw new OrielException("Rank " + engine.rank() + " fails --check. " + which + all.getFirst());
        }
    }
}
