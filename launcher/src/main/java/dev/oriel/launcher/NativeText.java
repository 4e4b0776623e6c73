package dev.oriel.launcher;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;

/** How the JVM turns the bytes of arguments and file names into text. The locale decides that. */
final class NativeText {
    static final Charset CHARSET = Charset.forName(System.getProperty("native.encoding"), Charset.defaultCharset());

    private NativeText() {}

    /** The JVM silently replaces bytes that it cannot decode, and a rank would then use another file's name. */
    static Optional<String> findChangedArgument() throws IOException {
        for (String word :
                Files.readString(Path.of("/proc/self/cmdline"), ISO_8859_1).split("\0", -1)) {
            byte[] bytes = word.getBytes(ISO_8859_1);
            String text = new String(bytes, CHARSET);
            if (!Arrays.equals(bytes, text.getBytes(CHARSET))) {
                return Optional.of(text);
            }
        }
        return Optional.empty();
    }
}
