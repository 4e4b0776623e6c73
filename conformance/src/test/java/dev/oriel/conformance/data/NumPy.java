package dev.oriel.conformance.data;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.oriel.conformance.Command;
import java.nio.file.Files;
import java.nio.file.Path;

/** The real NumPy, as Debian installs it. */
final class NumPy {
    private NumPy() {}

    static void run(Path folder, String program) {
        assumeTrue(
                Files.isDirectory(Path.of("/usr/lib/python3/dist-packages/numpy")), "python3-numpy is not installed");
        Command.of("/usr/bin/python3", "-c", "import numpy as np\n" + program)
                .in(folder)
                .assertSucceeds();
    }
}
