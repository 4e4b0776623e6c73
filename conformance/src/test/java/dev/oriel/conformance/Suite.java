package dev.oriel.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.Settings;
import dev.oriel.settings.Setting;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/**
 * Runs the suite with plain {@code java}, where Maven is absent or too slow. Each argument is a package, a class or a
 * method, by its full name or below this package: {@code window}, {@code window.LockTest} or {@code
 * window.LockTest#aMethod}. The property
 * {@code conformance.tag} keeps only the tests with a tag, such as {@value Scale#ESSENTIAL}.
 */
public final class Suite {
    private static final String PACKAGE = Suite.class.getPackageName();

    private Suite() {}

    public static void main(String[] names) throws IOException {
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
        request.selectors(Arrays.stream(names).map(Suite::selector).toList());
        if (Scale.isSlow()) {
            System.out.println("Leaving out the tests tagged " + Scale.FULL_SPEED_ONLY);
            request.filters(TagFilter.excludeTags(Scale.FULL_SPEED_ONLY));
        }
        if (Setting.CHECK.in(Settings.fromEnvironment())) {
            request.filters(TagFilter.excludeTags(Scale.RACY));
        }
        String tag = System.getProperty("conformance.tag", "");
        if (!tag.isBlank()) {
            request.filters(TagFilter.includeTags(tag));
        }
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        Launcher launcher = LauncherFactory.create();
        String journalFile = System.getProperty("conformance.journal");
        if (journalFile != null) {
            Journal journal = new Journal(Path.of(journalFile));
            request.filters(journal);
            launcher.registerTestExecutionListeners(journal);
        }
        launcher.execute(request.build(), listener, new Progress());

        TestExecutionSummary summary = listener.getSummary();
        PrintWriter out = new PrintWriter(System.out, true, UTF_8);
        summary.printFailuresTo(out, 25);
        out.printf(
                "%d passed, %d failed, %d skipped%n",
                summary.getTestsSucceededCount(),
                summary.getTotalFailureCount(),
                summary.getTestsSkippedCount() + summary.getTestsAbortedCount());
        boolean ranEnough = summary.getTestsSucceededCount() > 0 || journalFile != null;
        System.exit(summary.getTotalFailureCount() == 0 && ranEnough ? 0 : 1);
    }

    private static DiscoverySelector selector(String name) {
        String fullName = name.startsWith("dev.oriel.") ? name : PACKAGE + "." + name;
        if (name.contains("#")) {
            String[] classAndMethod = fullName.split("#", 2);
            Class<?> type = DiscoverySelectors.selectClass(classAndMethod[0]).getJavaClass();
            return ReflectionSupport.streamMethods(
                            type, method -> method.getName().equals(classAndMethod[1]), HierarchyTraversalMode.TOP_DOWN)
                    .findFirst()
                    .map(method -> DiscoverySelectors.selectMethod(type, method))
                    .orElseThrow(() -> new IllegalArgumentException("no test is called " + name));
        }
        return Character.isUpperCase(name.charAt(name.lastIndexOf('.') + 1))
                ? DiscoverySelectors.selectClass(fullName)
                : DiscoverySelectors.selectPackage(fullName);
    }

    /** Prints each test as it ends, so that a run that is cut short still shows how far it came. */
    private static final class Progress implements TestExecutionListener {
        private long startNanos;

        @Override
        public void executionStarted(TestIdentifier test) {
            startNanos = System.nanoTime();
        }

        @Override
        public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            if (test.isTest() && test.getSource().orElse(null) instanceof MethodSource method) {
                System.out.printf(
                        "%-10s %6d ms  %s.%s [%s]%n",
                        result.getStatus(),
                        (System.nanoTime() - startNanos) / 1_000_000,
                        method.getJavaClass().getSimpleName(),
                        method.getMethodName(),
                        test.getDisplayName());
                result.getThrowable()
                        .filter(_ -> result.getStatus() == TestExecutionResult.Status.FAILED)
                        .ifPresent(failure -> failure.printStackTrace(System.out));
            }
        }
    }
}
