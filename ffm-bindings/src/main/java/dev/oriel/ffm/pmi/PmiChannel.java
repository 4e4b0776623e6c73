package dev.oriel.ffm.pmi;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.libc.UnixSocket;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** PMI-1 lines in both directions. One thread reads at a time. */
public final class PmiChannel {
    private static final int MAX_LINE_BYTES = 4096;

    private final Supplier<byte[]> source;
    private final Consumer<byte[]> sink;
    private final StringBuilder unread = new StringBuilder();

    /** The source gives no bytes at its end. Both may throw {@link Errno}. */
    PmiChannel(Supplier<byte[]> source, Consumer<byte[]> sink) {
        this.source = source;
        this.sink = sink;
    }

    public static PmiChannel over(UnixSocket socket) {
        return new PmiChannel(() -> socket.receive(MAX_LINE_BYTES), socket::send);
    }

    /** Sends the line in one piece: Slurm does not reassemble. */
    public void write(String line) throws IOException {
        try {
            sink.accept((line + "\n").getBytes(ISO_8859_1));
        } catch (Errno e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    public PmiLine read() throws IOException {
        int end;
        while ((end = unread.indexOf("\n")) < 0) {
            if (unread.length() > MAX_LINE_BYTES) {
                throw new ProtocolException("a PMI line is longer than " + MAX_LINE_BYTES + " bytes");
            }
            unread.append(new String(receive(), ISO_8859_1));
        }
        String line = unread.substring(0, end);
        unread.delete(0, end + 1);
        return PmiLine.parse(line);
    }

    private byte[] receive() throws IOException {
        try {
            byte[] bytes = source.get();
            if (bytes.length == 0) {
                throw new EOFException("the PMI connection is closed");
            }
            return bytes;
        } catch (Errno e) {
            throw new IOException(e.getMessage(), e);
        }
    }
}
