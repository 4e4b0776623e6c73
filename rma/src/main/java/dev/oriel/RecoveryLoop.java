package dev.oriel;

import static java.util.Objects.requireNonNull;

import dev.oriel.recovery.Consequences;
import dev.oriel.recovery.Teams;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** {@link Communicator#survive}, written on the public calls so that it works through any wrapper. */
final class RecoveryLoop {
    private RecoveryLoop() {}

    static void run(Communicator members, Consumer<Communicator> body) {
        requireNonNull(body);
        Communicator next = members.shrink();
        while (true) {
            int size = next.size();
            RuntimeException interruption;
            boolean returnedOnAll;
            try (Communicator team = next) {
                interruption = attempt(members, team, body);
                returnedOnAll = team.agree(interruption == null);
                // Only this tells whether a member died after the others had last needed it.
                next = team.shrink();
            }
            if (next.size() == size && (returnedOnAll || interruption != null)) {
                next.close();
                if (interruption != null) {
                    // No member is lost, so it was the body's own exception, which another run would only repeat.
                    throw interruption;
                }
                return;
            }
        }
    }

    /** Returns the exception that told of another member's end, if one did. */
    private static @Nullable RuntimeException attempt(
            Communicator members, Communicator team, Consumer<Communicator> body) {
        try {
            Teams.begin(members, team);
            body.accept(team);
            return null;
        } catch (Throwable own) {
            if (Consequences.find(own) instanceof RuntimeException consequence) {
                // Releases the members that are waiting for this one.
                team.revoke();
                return own instanceof RuntimeException unchecked ? unchecked : consequence;
            }
            try {
                team.revoke();
            } catch (RuntimeException | Error whileRevoking) {
                if (!whileRevoking.equals(own)) {
                    own.addSuppressed(whileRevoking);
                }
            }
            throw own;
        } finally {
            Teams.end(members);
        }
    }
}
