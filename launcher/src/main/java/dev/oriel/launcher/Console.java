package dev.oriel.launcher;

import java.io.PrintStream;

/** The launcher's own output, which all ranks share. */
final class Console {
    private Console() {}

    static synchronized void say(String message) {
        System.err.println("oriel: " + message);
    }

    /**
     * Writes with nothing in between, even if both streams lead to one place.
     *
     * @return false if the stream takes no more
     */
    static synchronized boolean write(PrintStream stream, byte[] bytes, int length) {
        stream.write(bytes, 0, length);
        return !stream.checkError();
    }
}
