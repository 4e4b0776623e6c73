package dev.oriel.bench.compare;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Runs Oriel as a user does, through {@code bin/oriel}. */
record OrielJobs(Path root, Duration time, Duration warmUp, boolean polluted, List<String> jvmFlags) {

    Contestant on(String name, Transport transport) {
        return new Contestant(
                name, transport, _ -> true, Map.of(), warmUp, (program, cases) -> command(transport, program, cases));
    }

    List<String> ramp(Transport transport, String name) {
        List<String> command = start("bench", transport);
        command.addAll(List.of("--ramp", "--csv", "/dev/stdout", name));
        return command;
    }

    private List<String> start(String verb, Transport transport) {
        List<String> command = new ArrayList<>(List.of(root.resolve("bin/oriel").toString(), verb));
        command.addAll(List.of("-n", "2", "--bind", "--transport", transport.toString()));
        jvmFlags.forEach(flag -> command.add("-J" + flag));
        return command;
    }

    private List<String> command(Transport transport, Program program, List<Case> cases) {
        List<String> command = start(program.isExample() || program == Program.MPI ? "run" : "bench", transport);
        if (program == Program.MPI) {
            command.addAll(JavaMpis.program(root, "", "openmpi", time, warmUp, cases));
        } else if (!program.isExample()) {
            command.addAll(
                    List.of("--forever", "--no-floors", "--csv", "/dev/stdout", "--time", time.toMillis() + "ms"));
            command.addAll(List.of("--warmup", warmUp.toMillis() + "ms"));
            if (polluted) {
                command.add("--polluted");
            }
            command.addAll(Case.namesOf(cases));
        } else {
            command.addAll(List.of("-J-Dforever=true", "-J-DwarmUpMillis=" + time.toMillis()));
            command.add(root.resolve(program.exampleSource()).toString());
            command.addAll(program.sizes(transport));
        }
        return command;
    }
}
