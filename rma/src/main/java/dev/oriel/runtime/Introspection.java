package dev.oriel.runtime;

import dev.oriel.Communicator;
import dev.oriel.transport.CardFacts;
import org.jspecify.annotations.Nullable;

/** What {@code oriel verify} needs to know of a rank, and the API does not tell. */
public final class Introspection {
    private Introspection() {}

    public static String hostName() {
        return Machine.current().name();
    }

    /** Returns null if the rank uses no card, or runs under the checker. */
    public static @Nullable CardFacts cardOf(Communicator communicator) {
        return communicator instanceof GroupCommunicator own
                ? own.context.engine().registry().cardFacts()
                : null;
    }
}
