package dev.oriel.launcher;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.conformance.Command;
import dev.oriel.conformance.Command.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProgramTest {
    @TempDir
    Path folder;

    private String refusalOf(String name) {
        return assertThrows(IllegalArgumentException.class, () -> Program.named(name, List.of(folder), List.of()))
                .getMessage();
    }

    private String jar(String mainClass) throws IOException {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        if (mainClass != null) {
            manifest.getMainAttributes().put(Attributes.Name.MAIN_CLASS, mainClass);
        }
        Path jar = folder.resolve("program.jar");
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        return jar.toString();
    }

    @Tag("slow")
    @Test
    void aSourceFileRunsWithItsNeighboursAndLeavesNoFile() throws Exception {
        Path sources = Files.createDirectory(folder.resolve("my code"));
        Files.writeString(sources.resolve("Hello.java"), "void main() { IO.println(Words.greeting()); }");
        Files.writeString(
                sources.resolve("Words.java"),
                "class Words { static String greeting() { return \"hi \" + jdk.incubator.vector.LongVector"
                        + ".SPECIES_128.length(); } }");
        Result run =
                Command.oriel("run", "-n", "2", "my code/Hello.java").in(folder).run();
        assertEquals(new Result(0, List.of("hi 2", "hi 2"), ""), run);
        try (Stream<Path> files = Files.walk(folder)) {
            assertEquals(2, files.filter(Files::isRegularFile).count());
        }
    }

    @Test
    void theMainClassOfASourceFileIsTheFirstWithAMainMethod() throws Exception {
        Path tree = Files.createDirectories(folder.resolve("a/b"));
        Files.writeString(folder.resolve("a/Base.java"), "package a; public class Base {}");
        Path file = tree.resolve("Two.java");
        Files.writeString(file, "package a.b; class One extends a.Base {} class Two { void main() {} }");
        assertEquals(
                "a.b.Two", Program.named(file.toString(), List.of(), List.of()).mainClass());
    }

    @Tag("slow")
    @Test
    void aCompileErrorIsShownOnce() throws Exception {
        Files.writeString(folder.resolve("Bad.java"), "void main() { int i = ; }");
        Result run = Command.oriel("run", "-n", "3", "Bad.java").in(folder).run();
        assertEquals(2, run.status());
        assertEquals(
                1, run.err().lines().filter(line -> line.contains("Bad.java:1")).count(), run.err());
    }

    @Tag("slow")
    @Test
    void aSourceFileThatIsNotUtf8RunsAfterOneWarningWithTheCure() throws Exception {
        Files.writeString(folder.resolve("Old.java"), "// Caf\u00e9\n// Th\u00e9\nvoid main() {}", ISO_8859_1);
        Result run = Command.oriel("run", "-n", "1", "Old.java").in(folder).run();
        assertEquals(0, run.status());
        assertTrue(run.err().matches("oriel: Old.java is not UTF-8.*iconv -f latin1 -t utf-8"), run.err());
    }

    @Test
    void aJarRunsItsMainClass() throws Exception {
        Program program = Program.named(jar("my.Solver"), List.of(), List.of());
        assertEquals("my.Solver", program.mainClass());
        assertEquals(List.of(folder.resolve("program.jar")), program.classPath());
    }

    @Test
    void aStarInTheClassPathStandsForAFoldersJars() throws Exception {
        assertEquals(List.of(Path.of(jar(null)), folder), ClassPath.parse(folder + "/*:" + folder));
    }

    @Tag("slow")
    @Test
    void aClassRunsInAFolderWhoseNameHasAColon() throws Exception {
        Path dated = Files.createDirectory(folder.resolve("2026-12-31T19:00:00"));
        Path source = Files.writeString(dated.resolve("Probe.java"), "void main() { IO.println(\"here\"); }");
        assertEquals(0, ToolProvider.getSystemJavaCompiler().run(null, null, null, source.toString()));
        Result run = Command.oriel("run", "-n", "1", "Probe")
                .with("CLASSPATH", "")
                .in(dated)
                .run();
        assertEquals(new Result(0, List.of("here"), ""), run);

        Path jar = Files.move(Path.of(jar("Probe")), dated.resolve("probe.jar"));
        run = Command.oriel("run", "-n", "1", "probe.jar")
                .with("CLASSPATH", ".")
                .in(dated)
                .run();
        assertEquals(new Result(0, List.of("here"), ""), run);
        run = Command.oriel("run", "-n", "1", jar.toString()).run();
        assertEquals(2, run.status());
        assertTrue(run.err().contains("because of the colon"), run.err());
    }

    @Test
    void aProgramThatCannotRunIsRefusedWithACure() throws Exception {
        assertTrue(refusalOf("Missing").contains("-cp"));
        assertTrue(refusalOf("Missing.java").contains("cannot read"));
        assertTrue(refusalOf(jar(null)).contains("Main-Class"));
        assertTrue(refusalOf(Files.writeString(folder.resolve("a.jar"), "text").toString())
                .contains("not a jar"));
    }
}
