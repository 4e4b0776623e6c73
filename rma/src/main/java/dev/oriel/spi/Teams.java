package dev.oriel.spi;

import dev.oriel.Communicator;
import java.util.IdentityHashMap;
import java.util.Map;

/**
 * Records which team of survivors stands in for a communicator during {@link Communicator#survive}. An object that was
 * made before that call thus finds the current team. Calls may nest, and the communicators may be wrappers.
 */
public final class Teams {
    private static final Map<Communicator, Communicator> TEAM_BY_ORIGIN = new IdentityHashMap<>();

    private Teams() {}

    public static synchronized void begin(Communicator origin, Communicator team) {
        TEAM_BY_ORIGIN.put(origin, team);
    }

    public static synchronized void end(Communicator origin) {
        TEAM_BY_ORIGIN.remove(origin);
    }

    /** The innermost team that works for a communicator, or else that one itself. */
    public static synchronized Communicator workingFor(Communicator origin) {
        Communicator team = TEAM_BY_ORIGIN.get(origin);
        return team == null ? origin : workingFor(team);
    }

    /** The outermost communicator that a team works for. Any other communicator is its own origin. */
    @SuppressWarnings("ReferenceEquality") // A wrapper may equal what it wraps.
    public static synchronized Communicator originOf(Communicator team) {
        for (var entry : TEAM_BY_ORIGIN.entrySet()) {
            if (entry.getValue() == team) {
                return originOf(entry.getKey());
            }
        }
        return team;
    }
}
