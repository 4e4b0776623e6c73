package dev.oriel.conformance;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;

/**
 * Lets a long run be stopped and resumed, and shared among several JVMs. The file that {@code conformance.journal}
 * names lists the test methods that have passed, and a run leaves those out. With {@code conformance.part} as in
 * {@code 2/3}, it takes only that share of the methods.
 */
final class Journal implements PostDiscoveryFilter, TestExecutionListener {
    private final Path file;
    private final Set<String> passed;
    private final int part;
    private final int parts;
    private boolean hasFailure;

    Journal(Path file) throws IOException {
        this.file = file;
        passed = Set.copyOf(Files.readAllLines(file));
        String[] partAndParts = System.getProperty("conformance.part", "1/1").split("/", 2);
        part = Integer.parseInt(partAndParts[0]);
        parts = Integer.parseInt(partAndParts[1]);
    }

    @Override
    public FilterResult apply(TestDescriptor test) {
        String name = nameOf(test.getSource());
        return FilterResult.includedIf(
                name == null || (!passed.contains(name) && Math.floorMod(name.hashCode(), parts) == part - 1));
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        hasFailure |= result.getStatus() == TestExecutionResult.Status.FAILED;
        // A method that runs several times ends after all its runs.
        String name = nameOf(test.getSource());
        if (name == null || test.getUniqueIdObject().getLastSegment().getType().endsWith("invocation")) {
            return;
        }
        try {
            Files.write(file, hasFailure ? List.of() : List.of(name), StandardOpenOption.APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        hasFailure = false;
    }

    private static String nameOf(Optional<TestSource> source) {
        return source.orElse(null) instanceof MethodSource method
                ? method.getClassName() + "." + method.getMethodName()
                : null;
    }
}
