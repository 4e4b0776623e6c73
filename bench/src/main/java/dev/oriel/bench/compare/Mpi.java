package dev.oriel.bench.compare;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * An MPI installation, perhaps with PETSc on top, and the fastest flags known for it on each transport.
 *
 * @param twin the twins that it runs
 * @param compiler its {@code mpicc}
 * @param launcher its {@code mpiexec}, with the flags that every job takes
 */
record Mpi(String name, Case.Twin twin, Path compiler, List<String> launcher, List<Mode> modes) {
    /**
     * One way to run a library.
     *
     * @param variables environment variables, separated by spaces as the flags are
     */
    record Mode(String suffix, Transport transport, String variables, String flags, Map<String, String> leftOut) {
        Mode(String suffix, Transport transport, String variables, String flags) {
            this(suffix, transport, variables, flags, Map.of());
        }
    }

    /** @param prefixes where {@code scripts/compare --install-peers} puts conda-forge's builds */
    static List<Mpi> known(Path prefixes) {
        Path openMpi = prefixes.resolve("openmpi/bin");
        Path mpich = prefixes.resolve("mpich/bin");
        Path petsc = prefixes.resolve("petsc/bin");
        return List.of(
                new Mpi(
                        "Open MPI 5",
                        Case.Twin.MPI,
                        openMpi.resolve("mpicc"),
                        openMpiLauncher(openMpi.resolve("mpirun")),
                        List.of(
                                new Mode("", Transport.SHM, "", "--mca pml ob1 --mca btl self,sm --mca osc sm"),
                                // Not "osc rdma" with "btl self,tcp": on one host that bypasses the sockets.
                                new Mode(
                                        " UCX",
                                        Transport.TCP,
                                        "UCX_TLS=tcp,self",
                                        "--mca pml ucx --mca osc ucx --mca opal_common_ucx_tls any --mca opal_common_ucx_devices any"))),
                new Mpi(
                        "Open MPI 4",
                        Case.Twin.MPI,
                        Path.of("/usr/bin/mpicc.openmpi"),
                        openMpiLauncher(Path.of("/usr/bin/mpirun.openmpi")),
                        List.of(new Mode(
                                "",
                                Transport.TCP,
                                "",
                                "--mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo --mca osc pt2pt"))),
                new Mpi(
                        "MPICH 5",
                        Case.Twin.MPI,
                        mpich.resolve("mpicc"),
                        List.of(
                                mpich.resolve("mpiexec").toString(),
                                "-launcher",
                                "fork",
                                "-hosts",
                                "localhost",
                                "-bind-to",
                                "core"),
                        List.of(
                                new Mode("", Transport.SHM, "", ""),
                                new Mode(
                                        " UCX",
                                        Transport.TCP,
                                        "MPIR_CVAR_NOLOCAL=1 MPIR_CVAR_CH4_NETMOD=ucx UCX_TLS=tcp,self",
                                        ""),
                                new Mode(
                                        " OFI",
                                        Transport.TCP,
                                        "MPIR_CVAR_NOLOCAL=1 MPIR_CVAR_CH4_NETMOD=ofi FI_PROVIDER=tcp",
                                        "",
                                        Map.of(
                                                "put8",
                                                "left out, since its flush returns in half its own round trip")))),
                new Mpi(
                        "PETSc",
                        Case.Twin.PETSC,
                        petsc.resolve("mpicc"),
                        openMpiLauncher(petsc.resolve("mpirun")),
                        List.of(
                                new Mode("", Transport.SHM, "", "--mca pml ob1 --mca btl self,sm"),
                                // For a halo of 64 KB, two copies through shared memory can beat one by the kernel.
                                new Mode(
                                        " no CMA",
                                        Transport.SHM,
                                        "",
                                        "--mca pml ob1 --mca btl self,sm --mca smsc ^cma"),
                                new Mode(
                                        "",
                                        Transport.TCP,
                                        "",
                                        "--mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include lo"))));
    }

    static List<String> openMpiLauncher(Path mpirun) {
        // The comparison's user namespace makes everyone root.
        return List.of(mpirun.toString(), "--allow-run-as-root", "--bind-to", "core");
    }

    boolean isInstalled() {
        return Files.isExecutable(compiler) && Files.isExecutable(Path.of(launcher.getFirst()));
    }

    /** Returns the command that builds the twin. */
    List<String> build(List<Path> sources, Path work) {
        // conda-forge's wrappers would call conda's own compiler, and MPICH's sets no path to its library.
        List<String> command = new ArrayList<>(List.of("env", "OMPI_CC=cc", "MPICH_CC=cc", compiler.toString()));
        command.addAll(List.of(
                "-O3", "-march=native", "-Wall", "-Wextra", "-o", twinIn(work).toString()));
        sources.forEach(source -> command.add(source.toString()));
        if (twin == Case.Twin.PETSC) {
            command.addAll(List.of("-DWITH_PETSC", "-lpetsc"));
        }
        command.addAll(
                List.of("-lm", "-Wl,-rpath," + compiler.resolveSibling("../lib").normalize()));
        return command;
    }

    List<Contestant> contestants(Path work, Duration time) {
        return modes.stream()
                .map(mode -> new Contestant(
                        name + mode.suffix,
                        mode.transport,
                        each -> each.twin() == twin,
                        mode.leftOut,
                        Duration.ZERO,
                        (program, cases) -> command(mode, program, cases, work, time)))
                .toList();
    }

    private List<String> command(Mode mode, Program program, List<Case> cases, Path work, Duration time) {
        List<String> command = new ArrayList<>(List.of("env"));
        command.addAll(words(mode.variables));
        command.addAll(launcher);
        command.addAll(words(mode.flags));
        command.addAll(List.of("-n", "2", twinIn(work).toString(), program.lowerCaseName()));
        command.addAll(program.isExample() ? program.sizes(mode.transport) : List.of(Long.toString(time.toNanos())));
        command.addAll(Case.namesOf(cases));
        return command;
    }

    private Path twinIn(Path work) {
        return work.resolve("twin-" + name.toLowerCase(Locale.ROOT).replace(' ', '-'));
    }

    private static List<String> words(String text) {
        return text.isEmpty() ? List.of() : List.of(text.split(" "));
    }
}
