import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Fails if a line of the release's listing is missing from the current one, unless the section "Next release" of the
 * changelog has that line's name in backquotes. The name of a type that is gone stands for its members too.
 *
 * <p>The arguments are the release's listing, the current listing and the changelog.
 */
public class Removals {
    public static void main(String[] arguments) throws IOException {
        List<String> released = Files.readAllLines(Path.of(arguments[0]));
        Set<String> current = Set.copyOf(Files.readAllLines(Path.of(arguments[1])));
        List<String> quoted = quotedInNextRelease(Files.readString(Path.of(arguments[2])));

        Set<String> currentNames = current.stream().map(Removals::nameOf).collect(Collectors.toSet());
        List<String> removed =
                released.stream().filter(line -> !current.contains(line)).toList();
        List<String> typesNamedAsGone = removed.stream()
                .filter(line -> line.matches(".*: (interface|enum|record|(abstract )?class) dev\\.oriel\\..*"))
                .map(Removals::nameOf)
                .filter(name -> !currentNames.contains(name) && isNamed(name, quoted))
                .toList();
        List<String> unnamed = removed.stream()
                .filter(line -> !isNamed(nameOf(line), quoted))
                .filter(line -> typesNamedAsGone.stream().noneMatch(type -> isMember(nameOf(line), type)))
                .toList();

        unnamed.forEach(line -> System.out.println("removed: " + line));
        if (!unnamed.isEmpty()) {
            System.out.println("Restore these, or give their upgrade step under \"Next release\" in CHANGELOG.md, naming "
                    + unnamed.stream().map(line -> "`" + nameOf(line) + "`").distinct().collect(Collectors.joining(", ")));
            System.exit(1);
        }
        System.out.printf(
                "%d of the release's %d lines are gone, and the changelog names each%n", removed.size(), released.size());
    }

    private static List<String> quotedInNextRelease(String changelog) {
        return Pattern.compile("(?ms)^## Next release$(.*?)(^## |\\z)")
                .matcher(changelog)
                .results()
                .flatMap(section -> Pattern.compile("`[^`]+`").matcher(section.group(1)).results())
                .map(MatchResult::group)
                .toList();
    }

    private static String nameOf(String line) {
        return line.substring(0, line.indexOf(": "));
    }

    /** {@code Window.put} names neither {@code Window} nor {@code Window.putAsync}. */
    private static boolean isNamed(String name, List<String> quoted) {
        Pattern whole = Pattern.compile("(?<![\\w-])" + Pattern.quote(name) + "(?![\\w.-])");
        return quoted.stream().anyMatch(text -> whole.matcher(text).find());
    }

    private static boolean isMember(String name, String type) {
        return name.startsWith(type + ".") || name.equals("new " + type) || name.startsWith("new " + type + ".");
    }
}
