package dev.oriel.bench.compare;

import java.util.List;
import java.util.Locale;

/** What one job runs: some cases of {@code oriel bench} or of the package {@code mpi}, or an example. */
enum Program {
    CASES,
    IRREGULAR,
    MPI,
    HEAT,
    TRANSPOSE,
    GUPS;

    boolean isExample() {
        return this == HEAT || this == TRANSPOSE || this == GUPS;
    }

    /** The first argument of the C twin. */
    String lowerCaseName() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** The example's source file, from the checkout's root. */
    String exampleSource() {
        return "examples/src/main/java/dev/oriel/examples/" + name().charAt(0)
                + lowerCaseName().substring(1) + ".java";
    }

    /** The sizes that an example and its twin both take. */
    List<String> sizes(Transport transport) {
        return switch (this) {
            case CASES, IRREGULAR, MPI -> List.of();
            case HEAT -> List.of("256", "500");
            case TRANSPOSE -> List.of("1000", "20");
            // Over TCP most MPI libraries send each update by itself, and would take minutes.
            case GUPS -> List.of("20", transport == Transport.TCP ? "100000" : "500000");
        };
    }
}
