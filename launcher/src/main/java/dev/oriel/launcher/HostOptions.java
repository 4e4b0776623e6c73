package dev.oriel.launcher;

import picocli.CommandLine.Option;

/** The options of the commands that start a whole job on this host. */
final class HostOptions {
    @Option(names = "--survive", description = "A rank's death does not end the job, whose status is the survivors'.")
    boolean survive;

    @Option(names = "--bind", description = "Gives each rank its own share of the CPUs.")
    boolean bind;
}
