package dev.oriel.launcher;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Standard output or standard error, shared by all ranks. It keeps one writer from continuing another's line. Writers
 * hold its monitor.
 */
final class Console {
    static final Console ERRORS = new Console();
    static final Console OUTPUT = leadToOnePlace() ? ERRORS : new Console();

    /** A line that has been written in part. */
    private record OpenLine(Object writer, PrintStream stream, long deadlineNanos) {}

    private @Nullable OpenLine open;

    static void say(String message) {
        synchronized (ERRORS) {
            ERRORS.breakLine();
            System.err.println("oriel: " + message);
        }
    }

    boolean hasOpenLine() {
        return open != null;
    }

    boolean hasOpenLineOf(Object writer) {
        return open != null && open.writer.equals(writer);
    }

    /** Waits for another writer to finish its line, and ends that line if this takes too long. */
    synchronized void takeTurn(Object writer) throws InterruptedException {
        while (open != null && !hasOpenLineOf(writer)) {
            long millis = (open.deadlineNanos - System.nanoTime()) / 1_000_000;
            if (millis > 0) {
                wait(millis);
            } else {
                breakLine();
            }
        }
    }

    /**
     * Writes for the writer whose turn it is.
     *
     * @param timeout if these bytes leave a line unfinished, how long other writers wait for its end
     * @return false if the stream is closed or broken
     */
    synchronized boolean write(Object writer, PrintStream stream, byte[] bytes, int from, int to, Duration timeout) {
        stream.write(bytes, from, to - from);
        boolean isTaken = !stream.checkError();
        if (bytes[to - 1] == '\n') {
            open = null;
            notifyAll();
        } else if (open == null) {
            open = new OpenLine(writer, stream, System.nanoTime() + timeout.toNanos());
        }
        return isTaken;
    }

    private void breakLine() {
        if (open != null) {
            open.stream.println();
            open = null;
        }
    }

    private static boolean leadToOnePlace() {
        try {
            return Files.isSameFile(Path.of("/proc/self/fd/1"), Path.of("/proc/self/fd/2"));
        } catch (IOException oneIsClosed) {
            return false;
        }
    }
}
