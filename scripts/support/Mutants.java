import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The work of {@code scripts/mutants}. Blank lines part the mutants of a list, and {@code #} starts a comment line.
 *
 * <pre>
 * name: a flush does not read
 * file: rdma-transport/src/main/java/dev/oriel/rdma/OneSidedOperations.java
 * tests: -Dconformance.fabrics=rdma window.TransferTest dev.oriel.rdma.SimulatedNicTest#aMethod
 * - the text to replace, which must occur once, whatever its white space;
 * - it may take several lines
 * + its replacement, if any
 * </pre>
 *
 * <p>The tests are JVM flags, and classes or their own methods as the conformance {@code Suite} names them. They must
 * pass as built, and one of them must fail on the mutant.
 */
final class Mutants {
    private static final Path LISTS = Path.of("scripts/support/mutants");
    private static final Path TOOLS = Path.of(System.getProperty("java.home"), "bin");
    private static final String BUILT = System.getProperty("built");
    private static final String SUITE_PACKAGE = "dev.oriel.conformance.";
    private static final long DEADLINE_MINUTES = 10;

    private record Mutant(String name, Path file, String tests, String text, String replacement) {
        static Mutant parse(String paragraph) {
            Mutant mutant = new Mutant(
                    field(paragraph, "name:"),
                    Path.of(field(paragraph, "file:")),
                    field(paragraph, "tests:"),
                    field(paragraph, "-"),
                    field(paragraph, "+"));
            if (Stream.of(mutant.name, mutant.file.toString(), mutant.tests, mutant.text)
                    .anyMatch(String::isEmpty)) {
                quit("a mutant needs name:, file:, tests: and a line that starts with -\n" + paragraph);
            }
            return mutant;
        }

        private static String field(String paragraph, String start) {
            return paragraph
                    .lines()
                    .filter(line -> line.startsWith(start))
                    .map(line -> line.substring(start.length()).strip())
                    .collect(Collectors.joining("\n"));
        }

        /** Looks in the sources, so that it needs no build. */
        void requireTests() throws IOException, Escape {
            List<String> names = Stream.of(tests.split("\\s+")).filter(word -> !word.startsWith("-")).toList();
            if (names.isEmpty()) {
                throw new Escape("it names no test");
            }
            for (String test : names) {
                String[] classAndMethod = test.split("#", 2);
                String source = testSource((test.startsWith("dev.oriel.") ? "" : SUITE_PACKAGE) + classAndMethod[0]);
                if (source.isEmpty() || (classAndMethod.length > 1 && !source.contains("void " + classAndMethod[1] + "("))) {
                    throw new Escape("there is no test " + test);
                }
            }
        }

        private static String testSource(String className) throws IOException {
            String file = "src/test/java/" + className.replace('.', '/') + ".java";
            try (Stream<Path> modules = Files.list(Path.of(""))) {
                Optional<Path> found = modules.map(module -> module.resolve(file)).filter(Files::exists).findFirst();
                return found.isPresent() ? Files.readString(found.get()) : "";
            }
        }

        String mutatedSource() throws IOException, Escape {
            String source = Files.exists(file) ? Files.readString(file) : "";
            String anySpacing = Pattern.compile("\\w+|\\S")
                    .matcher(text)
                    .results()
                    .map(token -> Pattern.quote(token.group()))
                    .collect(Collectors.joining("\\s*"));
            List<MatchResult> places =
                    Pattern.compile(anySpacing).matcher(source).results().toList();
            if (places.size() != 1) {
                throw new Escape("its text occurs %d times in %s".formatted(places.size(), file));
            }
            return source.substring(0, places.getFirst().start())
                    + replacement
                    + source.substring(places.getFirst().end());
        }
    }

    /** Why a mutant was not seen to be caught. */
    private static final class Escape extends Exception {
        Escape(String reason) {
            super(reason);
        }
    }

    /** How a command ended. It is stopped at the first test that fails. */
    private record Run(boolean succeeded, String failedTest, String output) {}

    private final Map<String, Run> asBuilt = new HashMap<>();

    void main(String[] arguments) throws IOException, InterruptedException {
        List<String> words = new ArrayList<>(List.of(arguments));
        boolean onlyApplies = words.remove("--apply");
        if (words.isEmpty() || !Files.isRegularFile(LISTS.resolve(words.getFirst()))) {
            quit("usage: mutants [--apply] LIST [NAME...], where LIST is a file in " + LISTS);
        }
        String list = Files.readString(LISTS.resolve(words.removeFirst())).replaceAll("(?m)^#.*\n?", "");
        List<Mutant> mutants = Arrays.stream(list.strip().split("\n\\s*\n"))
                .map(Mutant::parse)
                .filter(mutant -> words.isEmpty() || words.stream().anyMatch(mutant.name::contains))
                .toList();
        if (mutants.isEmpty()) {
            quit("no mutant's name contains any of " + words);
        }
        int escaped = 0;
        for (Mutant mutant : mutants) {
            try {
                String source = mutant.mutatedSource();
                mutant.requireTests();
                if (!onlyApplies) {
                    System.out.printf("ok: %s, caught by %s%n", mutant.name, catcherOf(mutant, source));
                }
            } catch (Escape e) {
                System.out.printf("FAILED: %s: %s%n", mutant.name, e.getMessage());
                escaped++;
            }
        }
        System.out.printf(
                "%d of %d mutants %s%n", mutants.size() - escaped, mutants.size(), onlyApplies ? "apply" : "caught");
        System.exit(escaped == 0 ? 0 : 1);
    }

    private String catcherOf(Mutant mutant, String source) throws IOException, InterruptedException, Escape {
        Path overlay = Files.createTempDirectory("mutant");
        try {
            compile(Files.writeString(overlay.resolve(mutant.file.getFileName()), source), overlay);
            Run mutated = test(mutant.tests, overlay + ":" + BUILT);
            if (mutated.failedTest.isEmpty()) {
                throw new Escape(mutated.succeeded ? "it survived" : "the tests gave no verdict\n" + mutated.output);
            }
            if (!asBuilt.containsKey(mutant.tests)) {
                asBuilt.put(mutant.tests, test(mutant.tests, BUILT));
            }
            if (!asBuilt.get(mutant.tests).succeeded) {
                throw new Escape("its tests fail without it too\n" + asBuilt.get(mutant.tests).output);
            }
            return mutated.failedTest;
        } finally {
            try (Stream<Path> files = Files.walk(overlay)) {
                files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
            }
        }
    }

    private static void compile(Path source, Path classes) throws IOException, InterruptedException, Escape {
        List<String> command = tool("javac", BUILT, "-J-XX:TieredStopAtLevel=1", "-proc:none", "-implicit:none");
        command.addAll(List.of("-d", classes.toString(), source.toString()));
        Run compiled = run(command);
        if (!compiled.succeeded) {
            throw new Escape("it does not compile\n" + compiled.output);
        }
    }

    private static Run test(String tests, String classPath) throws IOException, InterruptedException {
        List<String> command =
                tool("java", classPath, "-ea", "-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED");
        List<String> words = List.of(tests.split("\\s+"));
        words.stream().filter(word -> word.startsWith("-")).forEach(command::add);
        command.add(SUITE_PACKAGE + "Suite");
        words.stream().filter(word -> !word.startsWith("-")).forEach(command::add);
        return run(command);
    }

    private static List<String> tool(String name, String classPath, String... flags) {
        List<String> command = new ArrayList<>(List.of(TOOLS.resolve(name).toString(), "-cp", classPath));
        command.addAll(List.of(flags));
        command.add("--add-modules=jdk.incubator.vector");
        return command;
    }

    private static Run run(List<String> command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command)
                .directory(Path.of("conformance").toFile())
                .redirectErrorStream(true)
                .start();
        CompletableFuture.delayedExecutor(DEADLINE_MINUTES, TimeUnit.MINUTES).execute(() -> end(process));
        StringBuilder output = new StringBuilder();
        try (BufferedReader lines = process.inputReader()) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                output.append(line).append('\n');
                if (line.startsWith("FAILED")) {
                    return new Run(false, line.replaceFirst("^FAILED +\\d+ ms +", ""), output.toString());
                }
            }
            return new Run(process.waitFor() == 0, "", output.toString());
        } finally {
            end(process);
        }
    }

    private static void end(Process process) {
        if (process.isAlive()) {
            List<ProcessHandle> ranks = process.descendants().toList();
            process.toHandle().destroyForcibly();
            ranks.forEach(ProcessHandle::destroyForcibly);
        }
    }

    private static void quit(String reason) {
        System.err.println(reason);
        System.exit(2);
    }
}
