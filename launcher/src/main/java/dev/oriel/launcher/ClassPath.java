package dev.oriel.launcher;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Class paths: the user's, and the parts of our own. */
final class ClassPath {
    private ClassPath() {}

    /**
     * Expands {@code folder/*} as {@code java} does, which the compiler's API and class loaders do not. Relative entries
     * stay relative, since the working folder's name may have a colon, which a class path cannot hold.
     */
    static List<Path> parse(String text) throws IOException {
        List<Path> entries = new ArrayList<>();
        for (String entry : text.split(File.pathSeparator, -1)) {
            Path path = Path.of(entry.isEmpty() ? "." : entry);
            Path folder = path.resolveSibling("");
            if (path.endsWith("*") && Files.isDirectory(folder)) {
                try (Stream<Path> files = Files.list(folder)) {
                    files.filter(ClassPath::isJar).sorted().forEach(entries::add);
                }
            } else {
                entries.add(path);
            }
        }
        return entries;
    }

    static boolean isJar(Path file) {
        return file.toString().toLowerCase(Locale.ROOT).endsWith(".jar");
    }

    static String join(List<Path> first, List<Path> second) {
        return Stream.concat(first.stream(), second.stream())
                .distinct()
                .map(ClassPath::toEntry)
                .collect(Collectors.joining(File.pathSeparator));
    }

    private static String toEntry(Path path) {
        if (path.toString().contains(File.pathSeparator)) {
            throw new IllegalArgumentException("a class path cannot hold " + path
                    + ", because of the colon. Start from within that folder, or use a link without one");
        }
        return path.toString();
    }

    /** What every rank needs: the library, and this jar for {@link RankMain}. */
    static List<Path> library() {
        List<Path> entries = own();
        entries.removeAll(commandJars());
        return entries;
    }

    /**
     * The command's own dependencies, in {@code lib/tools}. Users' programs do not get them, since they may bring other
     * versions.
     */
    static List<Path> commandJars() {
        Path launcher = locationOf(ClassPath.class);
        List<Path> entries = own();
        entries.remove(launcher);
        entries.removeIf(entry -> !isJar(entry) || !Objects.equals(entry.getParent(), launcher.getParent()));
        return entries;
    }

    private static List<Path> own() {
        List<Path> entries = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path", "").split(File.pathSeparator, -1)) {
            entries.add(Path.of(entry).toAbsolutePath());
        }
        return entries;
    }

    static Path locationOf(Class<?> type) {
        try {
            return Path.of(
                    type.getProtectionDomain().getCodeSource().getLocation().toURI());
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }
}
