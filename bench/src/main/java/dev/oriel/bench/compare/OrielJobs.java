package dev.oriel.bench.compare;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Runs Oriel as a user does, through {@code bin/oriel}.
 *
 * @param work where by-products go
 */
record OrielJobs(
        Path root,
        Path work,
        Duration time,
        Duration warmUp,
        Duration exampleWarmUp,
        boolean polluted,
        List<String> jvmFlags) {
    Contestant on(String name, Transport transport) {
        return new Contestant(name, transport, Map.of(), (program, cases) -> command(transport, program, cases));
    }

    private List<String> command(Transport transport, Program program, List<Case> cases) {
        List<String> command = new ArrayList<>();
        command.add(root.resolve("bin/oriel").toString());
        command.add(program == Program.CASES ? "bench" : "run");
        command.addAll(List.of("-n", "2", "--bind", "--transport", transport.toString()));
        jvmFlags.forEach(flag -> command.add("-J" + flag));
        if (program == Program.CASES) {
            command.addAll(List.of("--no-floors", "--csv", "/dev/stdout", "--time", time.toMillis() + "ms"));
            command.addAll(List.of("--warmup", warmUp.toMillis() + "ms"));
            if (polluted) {
                command.add("--polluted");
            }
            command.addAll(Case.namesOf(cases));
        } else {
            command.add("-J-DwarmUpMillis=" + exampleWarmUp.toMillis());
            command.add(root.resolve(program.exampleSource()).toString());
            command.addAll(program.sizes(transport));
            if (program == Program.HEAT) {
                command.add(work.resolve("heat.png").toString());
            }
        }
        return command;
    }
}
