package dev.oriel.launcher;

import dev.oriel.settings.Syntax;
import java.time.Duration;
import picocli.CommandLine.Option;

/** The options of the commands that start a whole job on this host. */
final class HostOptions {
    @Option(names = "--survive", description = "A rank's death does not end the job, whose status is the survivors'.")
    boolean survive;

    @Option(names = "--bind", description = "Gives each rank its own share of the CPUs.")
    boolean bind;

    @Option(
            names = "--grace",
            paramLabel = "TIME",
            description = "How long ranks may take to end after SIGTERM, before they are killed. By default 2s.")
    private String grace = "2s";

    Duration grace() {
        try {
            return Syntax.duration(grace);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("--grace is '" + grace + "': " + e.getMessage(), e);
        }
    }
}
