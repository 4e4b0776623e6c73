package dev.oriel.launcher;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Arrays;

/**
 * Copies one rank's output stream to ours, line by line. A line that stays unfinished, such as a prompt or a progress
 * bar, is shown as far as it goes. If other output interrupts it, it is written again when it goes on, so that every
 * line appears whole.
 */
final class LinePump implements Runnable {
    private static final int CHUNK_BYTES = 16 << 10;

    /** A longer line is passed on in pieces. */
    private static final int LONGEST_LINE_BYTES = 16 << 20;

    /** An unfinished line is shown once it is this old. */
    private static final Duration SHOW_AFTER = Duration.ofMillis(100);

    /** How long other output then waits for that line's end, so that the line of a slow rank is not broken. */
    private static final Duration LINE_END_TIMEOUT = Duration.ofSeconds(2);

    private final InputStream source;
    private final PrintStream sink;
    private final Console console;
    private final Runnable onSinkClosed;

    // The unfinished line, guarded by the console.
    private byte[] line = new byte[CHUNK_BYTES];
    private int length;
    private int shown;
    private long lineStartNanos;
    private boolean isShowScheduled;

    LinePump(InputStream source, PrintStream sink, Console console, Runnable onSinkClosed) {
        this.source = source;
        this.sink = sink;
        this.console = console;
        this.onSinkClosed = onSinkClosed;
    }

    @Override
    public void run() {
        try {
            copy();
            synchronized (console) {
                if (length > shown || console.hasOpenLineOf(this)) {
                    take(new byte[] {'\n'}, 1);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void copy() throws InterruptedException {
        byte[] chunk = new byte[CHUNK_BYTES];
        try (source) {
            for (int read; (read = source.read(chunk)) >= 0; ) {
                take(chunk, read);
            }
        } catch (IOException e) {
            Console.say("lost some of a rank's output: " + e.getMessage());
        }
    }

    private void take(byte[] chunk, int bytes) throws InterruptedException {
        int finished = afterLast('\n', chunk, bytes);
        synchronized (console) {
            if (finished > 0 || length + bytes >= LONGEST_LINE_BYTES) {
                console.takeTurn(this);
                int end = finished > 0 ? finished : bytes;
                append(chunk, 0, end);
                show();
                length = 0;
                shown = 0;
                append(chunk, end, bytes);
            } else {
                append(chunk, 0, bytes);
            }
            if (length > shown && !isShowScheduled) {
                isShowScheduled = true;
                Thread.startVirtualThread(this::showWhenDue);
            }
        }
    }

    private void append(byte[] chunk, int from, int to) {
        if (length == 0) {
            lineStartNanos = System.nanoTime();
        }
        if (length + to - from > line.length) {
            line = Arrays.copyOf(line, 2 * line.length);
        }
        System.arraycopy(chunk, from, line, length, to - from);
        length += to - from;
    }

    private void showWhenDue() {
        try {
            do {
                Thread.sleep(SHOW_AFTER);
            } while (!tryShowUnfinished());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** One unfinished line never interrupts another, or the progress bars of all ranks would fill the screen. */
    private boolean tryShowUnfinished() {
        synchronized (console) {
            boolean isDue = System.nanoTime() - lineStartNanos >= SHOW_AFTER.toNanos();
            if (length > shown && isDue && (!console.hasOpenLine() || console.hasOpenLineOf(this))) {
                show();
            }
            isShowScheduled = length > shown;
            return !isShowScheduled;
        }
    }

    private void show() {
        // What a carriage return has overwritten is not repeated.
        int from = console.hasOpenLineOf(this) ? shown : afterLast('\r', line, shown);
        if (!console.write(this, sink, line, from, length, shown == 0 ? LINE_END_TIMEOUT : Duration.ZERO)) {
            onSinkClosed.run();
        }
        shown = length;
    }

    /** Returns the index after the last such byte, or 0 if there is none. */
    private static int afterLast(char wanted, byte[] bytes, int end) {
        while (end > 0 && bytes[end - 1] != wanted) {
            end--;
        }
        return end;
    }
}
