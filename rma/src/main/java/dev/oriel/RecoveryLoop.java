package dev.oriel;

import static java.util.Objects.requireNonNull;

import dev.oriel.spi.Consequences;
import dev.oriel.spi.Teams;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** {@link Communicator#survive}. It uses public calls, so {@code --check} and {@code --profile} see them. */
final class RecoveryLoop {
    private RecoveryLoop() {}

    static void run(Communicator members, Consumer<Communicator> body) {
        requireNonNull(body);
        Communicator next = members.shrink();
        while (true) {
            int size = next.size();
            RuntimeException lossOfMember;
            boolean returnedOnAll;
            try (Communicator team = next) {
                lossOfMember = attempt(members, team, body);
                returnedOnAll = team.agree(lossOfMember == null);
                // Only a shrink reveals a member that died after the others had last needed it.
                next = team.shrink();
            }
            if (next.size() == size && (returnedOnAll || lossOfMember != null)) {
                next.close();
                if (lossOfMember != null) {
                    // No member is lost, so it was the body's own exception, which another run would only repeat.
                    throw lossOfMember;
                }
                return;
            }
        }
    }

    /** Runs the body. If it failed because another member died, left or revoked, returns that exception. */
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
