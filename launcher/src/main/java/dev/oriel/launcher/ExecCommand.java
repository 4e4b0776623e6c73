package dev.oriel.launcher;

import dev.oriel.ffm.libc.ThisProcess;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "exec", description = "Becomes one rank of a job that srun, mpiexec or mpirun starts.")
final class ExecCommand implements Callable<Integer> {
    /**
     * Even with -disable-auto-cleanup, MPICH's mpiexec kills a host's ranks when one of its children ends by a signal.
     * A shell in between turns that into an exit status, and must outlive the SIGUSR1 that announces a death.
     */
    private static final List<String> SIGNAL_SHIELD = List.of("bash", "-c", "trap '' USR1; \"$@\"; exit $?", "oriel");

    @Option(
            names = "--survive",
            description = "Reports death by a signal as an exit status, so that MPICH's mpiexec spares the others.")
    private boolean survive;

    @Mixin
    private RankOptions rank = new RankOptions();

    @Mixin
    private ProgramOptions program = new ProgramOptions();

    @Override
    public Integer call() throws IOException {
        List<String> flags = rank.toJvmFlags();
        return becomeRank(flags, program.resolve(), survive);
    }

    /** Replaces this process, since a child would not inherit the launcher's PMI socket. It returns only by throwing. */
    static int becomeRank(List<String> userFlags, Program program, boolean survive) {
        HostShare share = HostShare.underClusterLauncher(System.getenv(), ThisProcess.onlineCpus());
        List<String> command = new ArrayList<>(survive ? SIGNAL_SHIELD : List.of());
        command.addAll(IncubatorWarning.hiddenFrom(RankJvm.command(share, userFlags, program)));
        ThisProcess.replaceWith(command);
        throw new AssertionError("the process was not replaced");
    }
}
