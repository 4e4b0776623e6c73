package dev.oriel.launcher;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.util.Arrays;

/** Copies one rank's output stream to ours, in whole lines only. */
final class LinePump implements Runnable {
    private static final int FIRST_BUFFER_BYTES = 16 << 10;

    /** A longer line is passed on in pieces. */
    private static final int LONGEST_LINE_BYTES = 16 << 20;

    private final InputStream source;
    private final PrintStream sink;
    private final Runnable onSinkClosed;
    private byte[] buffer = new byte[FIRST_BUFFER_BYTES];
    private int length;
    private int scanned;

    LinePump(InputStream source, PrintStream sink, Runnable onSinkClosed) {
        this.source = source;
        this.sink = sink;
        this.onSinkClosed = onSinkClosed;
    }

    @Override
    public void run() {
        try (source) {
            for (int read; (read = source.read(buffer, length, buffer.length - length)) >= 0; ) {
                length += read;
                passOn(scanLines());
                if (length == LONGEST_LINE_BYTES) {
                    passOn(length);
                } else if (length == buffer.length) {
                    buffer = Arrays.copyOf(buffer, 2 * length);
                }
            }
        } catch (IOException e) {
            Console.say("lost some of a rank's output: " + e.getMessage());
        }
        if (length > 0) {
            // Another rank's line must not continue this one.
            buffer[length++] = '\n';
            passOn(length);
        }
    }

    /** Returns where the last whole line ends. */
    private int scanLines() {
        int end = 0;
        while (scanned < length) {
            if (buffer[scanned++] == '\n') {
                end = scanned;
            }
        }
        return end;
    }

    private void passOn(int end) {
        if (end > 0) {
            if (!Console.write(sink, buffer, end)) {
                onSinkClosed.run();
            }
            System.arraycopy(buffer, end, buffer, 0, length - end);
            length -= end;
            scanned -= end;
        }
    }
}
