package dev.oriel.ffm.pmi;

/**
 * The launcher cannot be used. The message is meant for the user, and gives the cause and the cure. It must not reach a
 * program: the caller throws the API's {@code OrielException} in its place.
 */
public final class LauncherException extends RuntimeException {
    private static final long serialVersionUID = 1;

    LauncherException(String message) {
        super(message);
    }

    LauncherException(String message, Throwable cause) {
        super(message, cause);
    }
}
