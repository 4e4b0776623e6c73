package dev.oriel.ffm.pmi;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.libc.ThisProcess;
import dev.oriel.ffm.libc.UnixSocket;
import java.util.Map;
import java.util.Optional;

/** Picks the bootstrap from the variables that the launcher set. */
public final class Bootstraps {
    /** Names the abstract Unix socket on which {@code oriel run} serves PMI-1. */
    public static final String SOCKET_VARIABLE = "PMI_ORIEL_SOCKET";

    public static final String RANK_VARIABLE = "PMI_RANK";
    public static final String SIZE_VARIABLE = "PMI_SIZE";

    /** Innermost first: {@code oriel run} may run under {@code mpiexec}, and that under {@code srun}. */
    private enum Launcher {
        ORIEL_RUN(SOCKET_VARIABLE),
        PMI_ON_DESCRIPTOR("PMI_FD"),
        PMI_ON_PORT("PMI_PORT"),
        PMIX("PMIX_NAMESPACE"),
        BARE_PALS("PALS_RANKID"),
        BARE_FLUX("FLUX_JOB_SIZE"),
        BARE_SRUN("SLURM_STEP_NUM_TASKS"),
        UNKNOWN(SIZE_VARIABLE);

        final String variable;

        Launcher(String variable) {
            this.variable = variable;
        }

        static Optional<Launcher> of(Map<String, String> environment) {
            for (Launcher launcher : values()) {
                String value = environment.getOrDefault(launcher.variable, "");
                if (!value.isEmpty() && !launcher.startedOnlyOne(environment) && !launcher.isMistaken(environment)) {
                    return Optional.of(launcher);
                }
            }
            return Optional.empty();
        }

        /** Whether the variable is set though another launcher started this process. */
        private boolean isMistaken(Map<String, String> environment) {
            return switch (this) {
                // Inside srun --pty, mpirun passes on Slurm's variable but not its descriptor.
                case PMI_ON_DESCRIPTOR ->
                    environment.containsKey(PMIX.variable)
                            && !UnixSocket.inherited(number(environment, variable))
                                    .leadsToAnotherProcess();
                // That plugin of Slurm's imitates PALS.
                case BARE_PALS -> environment.getOrDefault("PALS_SPOOL_DIR", "").contains("/mpi_cray_shasta/");
                default -> false;
            };
        }

        /** A launcher without a channel is no obstacle to a job of one. */
        private boolean startedOnlyOne(Map<String, String> environment) {
            return compareTo(BARE_PALS) >= 0
                    && "1".equals(environment.get(this == BARE_PALS ? SIZE_VARIABLE : variable));
        }
    }

    private Bootstraps() {}

    /**
     * Whether a launcher started this process as a rank.
     *
     * @throws LauncherException if its variables are malformed
     */
    public static boolean isLaunched() {
        return Launcher.of(System.getenv()).isPresent();
    }

    /**
     * Connects to the launcher that started this process. With none, the process is a job of one.
     *
     * @throws LauncherException if the launcher cannot be used
     */
    public static Bootstrap fromEnvironment(Optional<String> pmixLibrary) {
        return from(System.getenv(), pmixLibrary);
    }

    static Bootstrap from(Map<String, String> environment, Optional<String> pmixLibrary) {
        Optional<Launcher> launcher = Launcher.of(environment);
        if (launcher.isEmpty()) {
            return new SoloBootstrap();
        }
        String variable = launcher.get().variable;
        String value = environment.getOrDefault(variable, "");
        try {
            return switch (launcher.get()) {
                case ORIEL_RUN -> {
                    UnixSocket socket = UnixSocket.connect(value);
                    yield overPmi(socket, environment).reportingLossesTo(socket);
                }
                case PMI_ON_DESCRIPTOR -> {
                    // MPICH's mpiexec tells survivors of a death by this signal, which would end a JVM.
                    ThisProcess.ignoreUserSignal1();
                    yield overPmi(UnixSocket.inherited(number(environment, variable)), environment);
                }
                case PMI_ON_PORT -> throw new LauncherException("mpiexec offers PMI on a port; leave out -pmi-port");
                case PMIX -> PmixBootstrap.connect(pmixLibrary);
                case BARE_PALS ->
                    throw new LauncherException("Cray PALS started rank " + value
                            + " with no way to find the others; add --pmi=pmix to mpiexec");
                case BARE_FLUX ->
                    throw new LauncherException("Flux started " + value
                            + " tasks with no way to find each other; add -o pmi=simple to flux run");
                case UNKNOWN ->
                    throw new LauncherException(
                            "the launcher started " + value + " ranks, but offers neither PMI_FD nor"
                                    + " PMIx; turn on its PMIx, or use srun --mpi=pmi2, mpiexec or mpirun");
                case BARE_SRUN ->
                    throw new LauncherException("srun started " + value
                            + " tasks with no way to find each other; add --mpi=pmi2 (or --mpi=pmix) to srun");
            };
        } catch (Errno e) {
            throw new LauncherException(
                    "cannot reach the launcher named by " + variable + "=" + value + ": " + e.getMessage(), e);
        }
    }

    private static PmiBootstrap overPmi(UnixSocket socket, Map<String, String> environment) {
        int rank = number(environment, RANK_VARIABLE);
        int size = number(environment, SIZE_VARIABLE);
        if (rank >= size) {
            throw new LauncherException("the launcher made this rank " + rank + " in a job of " + size);
        }
        return new PmiBootstrap(PmiChannel.over(socket), rank, size);
    }

    private static int number(Map<String, String> environment, String variable) {
        String value = environment.getOrDefault(variable, "");
        if (!value.matches("\\d{1,9}")) {
            throw new LauncherException("the launcher set " + variable + " to '" + value + "'; expected a number");
        }
        return Integer.parseInt(value);
    }
}
