package dev.oriel.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class LinePumpTest {
    private final ByteArrayOutputStream screen = new ByteArrayOutputStream();
    private final PrintStream sink = new PrintStream(screen, true, UTF_8);
    private final Console console = new Console();

    private final class Rank implements AutoCloseable {
        private final OutputStream out;
        private final Thread pump;

        Rank() throws IOException {
            Pipe pipe = Pipe.open();
            out = Channels.newOutputStream(pipe.sink());
            pump = Thread.ofPlatform()
                    .daemon()
                    .start(new LinePump(Channels.newInputStream(pipe.source()), sink, console, () -> {}));
        }

        void print(String text) throws IOException {
            out.write(text.getBytes(UTF_8));
        }

        void printAndAwait(String text, String screensEnd) throws IOException, InterruptedException {
            print(text);
            while (!screen.toString(UTF_8).endsWith(screensEnd)) {
                Thread.sleep(5);
            }
        }

        @Override
        public void close() throws IOException {
            out.close();
            try {
                pump.join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    @Test
    void aPromptAndAProgressBarShowWithoutANewlineAndTheBytesStayTheSame() throws Exception {
        try (Rank rank = new Rank()) {
            rank.printAndAwait("Steps? ", "Steps? ");
            rank.printAndAwait("ten\n\r10%", "10%");
            rank.printAndAwait("\r20%", "20%");
        }
        assertEquals("Steps? ten\n\r10%\r20%\n", screen.toString(UTF_8));
    }

    @Test
    void othersWaitForALineThatIsFinishedSoon() throws Exception {
        try (Rank slow = new Rank();
                Rank other = new Rank()) {
            slow.printAndAwait("sum: ", "sum: ");
            other.print("done\n");
            Thread.sleep(100);
            slow.print("42\n");
        }
        assertEquals("sum: 42\ndone\n", screen.toString(UTF_8));
    }

    @Tag("slow")
    @Test
    void aLineThatStaysOpenIsInterruptedAndThenWrittenWhole() throws Exception {
        try (Rank slow = new Rank();
                Rank other = new Rank()) {
            slow.printAndAwait("10%\rsum: ", "sum: ");
            other.print("do");
            other.printAndAwait("ne\n", "done\n");
            slow.print("42\n");
        }
        assertEquals("10%\rsum: \ndone\nsum: 42\n", screen.toString(UTF_8));
    }

    @Test
    void aLineBeyondTheLongestArrivesUnchanged() throws Exception {
        String line = "0123456789".repeat(2 << 20) + "\n";
        try (Rank rank = new Rank()) {
            rank.print(line);
        }
        assertTrue(line.equals(screen.toString(UTF_8)));
    }
}
