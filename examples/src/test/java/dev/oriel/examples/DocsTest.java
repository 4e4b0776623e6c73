package dev.oriel.examples;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compiles each {@code java} block of the README and the manual. A block with imports is a whole source file, compiled as
 * it stands, and may use the classes of earlier blocks. Any other has the usual imports, and is declarations or else statements that may use {@code world}, {@code
 * window} and {@code arena}.
 */
class DocsTest {
    private static final Path ROOT =
            Path.of(System.getProperty("basedir", "examples")).toAbsolutePath().getParent();
    private static final Pattern BLOCK = Pattern.compile("(?ms)^[ \\t]*```java[ \\t]*\\n(.*?)^[ \\t]*```");
    private static final Pattern TYPE = Pattern.compile("(?m)^public (?:final )?(?:class|record) (\\w+)");
    private static final String IMPORTS = "import module java.base; import dev.oriel.*; import dev.oriel.data.*;"
            + " import static java.lang.foreign.ValueLayout.*; ";

    @TempDir
    Path classes;

    @Tag("slow")
    @TestFactory
    List<DynamicTest> everyBlockCompiles() throws IOException {
        List<DynamicTest> tests = new ArrayList<>();
        for (Path page : pages()) {
            String text = Files.readString(page);
            BLOCK.matcher(text).results().forEach(block -> {
                // Blank lines in front make the compiler's line numbers those of the page.
                String lead = text.substring(0, block.start(1)).replaceAll("[^\\n]", "");
                String name = ROOT.relativize(page) + ":" + lead.length();
                tests.add(DynamicTest.dynamicTest(name, () -> assertEquals("", errorsIn(lead + block.group(1)), name)));
            });
        }
        assertFalse(tests.isEmpty(), "no Java under " + ROOT);
        return tests;
    }

    @Tag("slow")
    @Test
    void aBlockThatMisusesTheApiIsCaught() {
        assertEquals("", errorsIn("window.fence();"));
        assertTrue(errorsIn("window.fense();").contains("fense"));
    }

    private static List<Path> pages() throws IOException {
        try (Stream<Path> top = Files.list(ROOT);
                Stream<Path> manual = Files.list(ROOT.resolve("docs"))) {
            return Stream.concat(top, manual)
                    .filter(page -> page.toString().endsWith(".md"))
                    .sorted()
                    .toList();
        }
    }

    private String errorsIn(String block) {
        if (block.lines().anyMatch(line -> line.strip().startsWith("import "))) {
            return compile(block);
        }
        // Not parameters, so that a block may declare its own.
        String fields = "class Block { Communicator world; Window window; Arena arena; ";
        String asStatements = compile(IMPORTS + fields + "void run() throws Exception { " + block + "\n} }");
        return asStatements.isEmpty()
                        || compile(IMPORTS + fields + block + "\n}").isEmpty()
                ? ""
                : asStatements;
    }

    private String compile(String source) {
        String name = TYPE.matcher(source)
                .results()
                .map(type -> type.group(1))
                .findFirst()
                .orElse("Block");
        JavaFileObject file = SimpleJavaFileObject.forSource(URI.create("string:///" + name + ".java"), source);
        String classPath = System.getProperty("java.class.path") + File.pathSeparator + classes;
        List<String> options = List.of("-proc:none", "-d", classes.toString(), "-cp", classPath);
        StringWriter errors = new StringWriter();
        boolean compiled = ToolProvider.getSystemJavaCompiler()
                .getTask(errors, null, null, options, null, List.of(file))
                .call();
        return compiled ? "" : errors.toString();
    }
}
