package dev.oriel.launcher;

import dev.oriel.ffm.libc.ThisProcess;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "exec", description = "Becomes one rank of a job that srun, mpiexec or mpirun starts.")
final class ExecCommand implements Callable<Integer> {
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
        return becomeRank(rank, program.resolve(), survive);
    }

    /** Replaces this process, since a child would not inherit the launcher's PMI socket. It returns only by throwing. */
    static int becomeRank(RankOptions rank, Program program, boolean survive) {
        List<String> userFlags = rank.toJvmFlags();
        HostShare share = rank.shareUnderClusterLauncher();
        ThisProcess.replaceWith(
                ExecShell.around(RankJvm.command(share, userFlags, program), survive), NativeText.CHARSET);
        throw new AssertionError("the process was not replaced");
    }
}
