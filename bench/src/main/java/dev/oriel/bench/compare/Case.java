package dev.oriel.bench.compare;

import java.util.List;
import java.util.Locale;

/** One row of the comparison. Its targets are the highest ratios of Oriel's time to the fastest peer's. */
record Case(String name, Kind kind, Program program, Twin twin, double shmTarget, double tcpTarget) {
    /** The README has one row for each kind of case, of the regular section. */
    enum Kind {
        SMALL_RMA("Small puts, gets and atomics"),
        EPOCHS("Locks, fences and other epochs"),
        LARGE_RMA("Large puts, gets and accumulates"),
        STRIDED("Strided data and ghost cells"),
        SMALL_MESSAGES("Small messages and collectives"),
        LARGE_MESSAGES("Large messages and collectives"),
        PROGRAMS("Three small programs, against their twins in C"),
        IRREGULAR("Irregular access"),
        MPI("The package mpi");

        final String title;

        Kind(String title) {
            this.title = title;
        }
    }

    /** What a case's twin in C is written on. With {@code JAVA}, the peers run the same Java program. */
    enum Twin {
        MPI,
        PETSC,
        JAVA,
        NONE
    }

    static final List<Case> ALL = List.of(
            new Case("put8", Kind.SMALL_RMA, Program.CASES),
            new Case("get8", Kind.SMALL_RMA, Program.CASES),
            new Case("fadd", Kind.SMALL_RMA, Program.CASES),
            new Case("cas", Kind.SMALL_RMA, Program.CASES),
            new Case("put8x256", Kind.SMALL_RMA, Program.CASES),
            new Case("put1m", Kind.LARGE_RMA, Program.CASES),
            new Case("get1m", Kind.LARGE_RMA, Program.CASES),
            new Case("acc64k", Kind.LARGE_RMA, Program.CASES),
            new Case("column4k", Kind.STRIDED, Program.CASES),
            new Case("lockput", Kind.EPOCHS, Program.CASES),
            new Case("fenceput", Kind.EPOCHS, Program.CASES),
            new Case("pscwput", Kind.EPOCHS, Program.CASES),
            new Case("fenceput2k", Kind.EPOCHS, Program.CASES),
            new Case("send8", Kind.SMALL_MESSAGES, Program.CASES),
            new Case("barrier", Kind.SMALL_MESSAGES, Program.CASES),
            new Case("allreduce8", Kind.SMALL_MESSAGES, Program.CASES),
            new Case("send1m", Kind.LARGE_MESSAGES, Program.CASES),
            new Case("allreduce1m", Kind.LARGE_MESSAGES, Program.CASES),
            new Case("arraysend1m", Kind.LARGE_MESSAGES, Program.CASES),
            new Case("arraysum1m", Kind.LARGE_MESSAGES, Program.CASES),
            new Case("broadcast64k", Kind.LARGE_MESSAGES, Program.CASES),
            new Case("broadcast1m", Kind.LARGE_MESSAGES, Program.CASES),
            new Case("allgather64k", Kind.LARGE_MESSAGES, Program.CASES),
            new Case("allgather1m", Kind.LARGE_MESSAGES, Program.CASES),
            new Case("alltoall64k", Kind.LARGE_MESSAGES, Program.CASES),
            new Case("alltoall1m", Kind.LARGE_MESSAGES, Program.CASES),
            new Case("ghosts", Kind.STRIDED, Program.CASES),
            new Case("nascg", Kind.LARGE_MESSAGES, Program.CASES),
            new Case("nasmg", Kind.STRIDED, Program.CASES),
            new Case("heat-fence", Kind.PROGRAMS, Program.HEAT),
            new Case("heat-exchange", Kind.PROGRAMS, Program.HEAT),
            new Case("heat-signals", Kind.PROGRAMS, Program.HEAT),
            new Case("transpose", Kind.PROGRAMS, Program.TRANSPOSE),
            new Case("gups", Kind.PROGRAMS, Program.GUPS),
            irregular("halo8k", Twin.PETSC, 0.8, 1.0),
            irregular("halo80k", Twin.PETSC, 0.8, 1.0),
            irregular("haloadd8k", Twin.PETSC, 0.8, 1.0),
            irregular("haloadd80k", Twin.PETSC, 0.8, 1.0),
            irregular("conveyor64k", Twin.MPI, 1.5, 1.5),
            irregular("conveyor640k", Twin.MPI, 1.5, 1.5),
            irregular("indexed8k", Twin.MPI, 0.8, 1.0),
            irregular("indexed80k", Twin.MPI, 0.8, 1.0),
            irregular("gather8k", Twin.NONE, Double.NaN, Double.NaN),
            irregular("gather80k", Twin.NONE, Double.NaN, Double.NaN),
            irregular("scatter8k", Twin.NONE, Double.NaN, Double.NaN),
            irregular("scatter80k", Twin.NONE, Double.NaN, Double.NaN),
            mpi("array8"),
            mpi("array64k"),
            mpi("array1m"),
            mpi("direct8"),
            mpi("direct64k"),
            mpi("direct1m"),
            mpi("sum8"),
            mpi("sum1m"));

    static final List<Case> TWELVE = ALL.subList(0, 12);

    private static final List<Case> BULK = ALL.subList(16, 29);

    Case(String name, Kind kind, Program program) {
        this(name, kind, program, Twin.MPI, 1, 1);
    }

    private static Case irregular(String name, Twin twin, double shmTarget, double tcpTarget) {
        return new Case(name, Kind.IRREGULAR, Program.IRREGULAR, twin, shmTarget, tcpTarget);
    }

    private static Case mpi(String name) {
        return new Case(name, Kind.MPI, Program.MPI, Twin.JAVA, 1, 1);
    }

    static Case named(String name) {
        return select(List.of(name)).getFirst();
    }

    /** Returns the cases that some words stand for, in the usual order. */
    static List<Case> select(List<String> words) {
        List<String> wanted = words.stream()
                .map(word -> word.strip().toLowerCase(Locale.ROOT))
                .toList();
        for (String word : wanted) {
            if (ALL.stream().noneMatch(each -> each.answersTo(word))) {
                throw new IllegalArgumentException(
                        "no case is named '%s'; choose from all, cases, twelve, bulk, irregular, mpi, examples, heat, %s"
                                .formatted(word, String.join(", ", namesOf(ALL))));
            }
        }
        return ALL.stream()
                .filter(each -> wanted.stream().anyMatch(each::answersTo))
                .toList();
    }

    static List<String> namesOf(List<Case> cases) {
        return cases.stream().map(Case::name).toList();
    }

    Section section() {
        return switch (kind) {
            case IRREGULAR -> Section.IRREGULAR;
            case MPI -> Section.MPI;
            default -> Section.REGULAR;
        };
    }

    double target(Transport transport) {
        return transport == Transport.SHM ? shmTarget : tcpTarget;
    }

    private boolean answersTo(String word) {
        return List.of("all", name, program.lowerCaseName()).contains(word)
                || (word.equals("examples") && program.isExample())
                || (word.equals("twelve") && TWELVE.contains(this))
                || (word.equals("bulk") && BULK.contains(this));
    }
}
