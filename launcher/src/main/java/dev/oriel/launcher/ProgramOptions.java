package dev.oriel.launcher;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The user's program, as the command line names it. */
final class ProgramOptions {
    @Option(
            names = {"-cp", "-classpath", "--class-path"},
            paramLabel = "PATH",
            description = "The program's class path, without Oriel. By default $CLASSPATH, or this folder.")
    private String classPath = System.getenv().getOrDefault("CLASSPATH", ".");

    @Parameters(index = "0", paramLabel = "PROGRAM", description = "A class, a jar or a .java file.")
    private String program = "";

    @Parameters(index = "1..*", paramLabel = "ARGUMENT", description = "Passed to the program.")
    private List<String> arguments = new ArrayList<>();

    Program resolve() throws IOException {
        return Program.named(program, ClassPath.parse(classPath), arguments);
    }
}
