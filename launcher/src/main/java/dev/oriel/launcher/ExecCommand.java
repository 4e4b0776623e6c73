package dev.oriel.launcher;

import dev.oriel.ffm.libc.ThisProcess;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "exec", description = "Becomes one rank of a job that srun, mpiexec or mpirun starts.")
final class ExecCommand implements Callable<Integer> {
    @Mixin
    private RankOptions rank = new RankOptions();

    @Mixin
    private ProgramOptions program = new ProgramOptions();

    @Override
    public Integer call() throws IOException {
        List<String> flags = rank.toJvmFlags();
        return becomeRank(flags, program.resolve());
    }

    /** Replaces this process, since a child would not inherit the launcher's PMI socket. It returns only by throwing. */
    static int becomeRank(List<String> userFlags, Program program) {
        HostShare share = HostShare.underClusterLauncher(System.getenv(), ThisProcess.onlineCpus());
        ThisProcess.replaceWith(IncubatorWarning.hiddenFrom(RankJvm.command(share, userFlags, program)));
        throw new AssertionError("the process was not replaced");
    }
}
