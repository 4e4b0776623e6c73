package dev.oriel.data.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.oriel.data.file.NpyFiles.Digest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/**
 * The text file that lists the files of a folder's checkpoint. Users keep checkpoints indefinitely, so every later
 * release must read format 1 as {@code docs/checkpoints.md} describes it.
 *
 * @param parts one for each rank of the save, if that saved the program's own data
 */
record Manifest(long step, List<Entry> arrays, List<Entry> parts) {
    record Entry(String file, Digest digest) {}

    /** The manifest has a known format, but its contents are corrupt. */
    static final class DamagedException extends IOException {
        private static final long serialVersionUID = 1;

        DamagedException(String cause) {
            super("its " + FILE + " is damaged: " + cause + ". Take a copy of the folder from a backup, or start anew");
        }
    }

    static final String FILE = "manifest.txt";

    private static final String FORMAT = "1";
    private static final Pattern TITLE = Pattern.compile("oriel checkpoint format (\\d+)");
    private static final Pattern STEP = Pattern.compile("step (-?\\d{1,19})");
    private static final Pattern ENTRY =
            Pattern.compile("(array|part) ([\\w-]+\\.npy) bytes (\\d{1,18}) crc32 ([0-9a-f]{8})");

    static Manifest parse(String text) throws IOException {
        // Copying a folder between systems may change its line ends.
        List<String> lines =
                text.lines().map(String::strip).filter(line -> !line.isEmpty()).toList();
        Matcher title = TITLE.matcher(lines.isEmpty() ? "" : lines.getFirst());
        if (!title.matches()) {
            throw new IOException(
                    "its " + FILE + " is damaged, or not that of a checkpoint. Move it away, or choose another folder");
        }
        if (!title.group(1).equals(FORMAT)) {
            throw new IOException("its format has the version " + title.group(1) + ", and this release of Oriel reads "
                    + FORMAT + ". Use the release that wrote it, or a later one");
        }
        if (lines.size() < 3 || !lines.getLast().equals(lastLineAfter(lines.subList(0, lines.size() - 1)))) {
            throw new DamagedException("its checksum is wrong");
        }
        List<Entry> arrays = new ArrayList<>();
        List<Entry> parts = new ArrayList<>();
        for (String line : lines.subList(2, lines.size() - 1)) {
            Matcher entry = match(ENTRY, line);
            Digest digest = new Digest(Long.parseLong(entry.group(3)), HexFormat.fromHexDigitsToLong(entry.group(4)));
            (entry.group(1).equals("array") ? arrays : parts).add(new Entry(entry.group(2), digest));
        }
        return new Manifest(Long.parseLong(match(STEP, lines.get(1)).group(1)), arrays, parts);
    }

    Stream<String> files() {
        return Stream.concat(arrays.stream(), parts.stream()).map(Entry::file);
    }

    /** Identifies this save. All ranks know the name before they write its files. */
    String name() {
        Stream<String> ids =
                files().map(file -> CheckpointFolder.DATA.matcher(file).replaceFirst("$1"));
        return nameOf(step, ids.distinct().toList());
    }

    /** The ids are those in the save's file names. There is one, unless the save has no files. */
    static String nameOf(long step, List<String> ids) {
        return "step " + step + ids.stream().map(id -> ", id " + id).collect(joining());
    }

    String text() {
        List<String> lines = new ArrayList<>(List.of("oriel checkpoint format " + FORMAT, "step " + step));
        arrays.forEach(entry -> lines.add("array " + describe(entry)));
        parts.forEach(entry -> lines.add("part " + describe(entry)));
        lines.add(lastLineAfter(lines));
        return String.join("\n", lines) + "\n";
    }

    private static String describe(Entry entry) {
        return entry.file + " bytes " + entry.digest.bytes() + " crc32 " + hex(entry.digest.crc());
    }

    private static String lastLineAfter(List<String> lines) {
        CRC32 crc = new CRC32();
        lines.forEach(line -> crc.update((line + "\n").getBytes(UTF_8)));
        return "end crc32 " + hex(crc.getValue());
    }

    private static String hex(long crc) {
        return HexFormat.of().toHexDigits((int) crc);
    }

    private static Matcher match(Pattern pattern, String line) throws DamagedException {
        Matcher matcher = pattern.matcher(line);
        if (!matcher.matches()) {
            throw new DamagedException("it has the line '" + line + "'");
        }
        return matcher;
    }
}
