package dev.oriel.bench.compare;

import java.util.List;
import java.util.Locale;

/** A line of the comparison, with the most that Oriel's time may be as a share of the fastest peer's. */
record Case(String name, Program program, double shmTarget, double tcpTarget) {
    static final List<Case> ALL = List.of(
            new Case("put8", Program.CASES, 0.4, 0.8),
            new Case("get8", Program.CASES, 0.4, 1.0),
            new Case("fadd", Program.CASES, 0.5, 1.0),
            new Case("cas", Program.CASES, 0.5, 1.0),
            new Case("put8x256", Program.CASES, 0.2, 0.6),
            new Case("put1m", Program.CASES, 1.05, 1.05),
            new Case("get1m", Program.CASES, 1.05, 1.05),
            new Case("acc64k", Program.CASES, 1.2, 0.8),
            new Case("column4k", Program.CASES, 1.05, 0.8),
            new Case("lockput", Program.CASES, 0.6, 0.8),
            new Case("fenceput", Program.CASES, 0.9, 0.8),
            new Case("pscwput", Program.CASES, 0.7, 0.8),
            new Case("send8", Program.CASES, 1, 1),
            new Case("barrier", Program.CASES, 1, 1),
            new Case("allreduce8", Program.CASES, 1, 1),
            new Case("send1m", Program.CASES, 1, 1),
            new Case("allreduce1m", Program.CASES, 1, 1),
            new Case("broadcast64k", Program.CASES, 1, 1),
            new Case("broadcast1m", Program.CASES, 1, 1),
            new Case("allgather64k", Program.CASES, 1, 1),
            new Case("allgather1m", Program.CASES, 1, 1),
            new Case("alltoall64k", Program.CASES, 1, 1),
            new Case("alltoall1m", Program.CASES, 1, 1),
            new Case("ghosts", Program.CASES, 0.8, 0.8),
            new Case("nascg", Program.CASES, 1, 1),
            new Case("nasmg", Program.CASES, 1, 1),
            new Case("heat-fence", Program.HEAT, 1, 1),
            new Case("heat-exchange", Program.HEAT, 1, 1),
            new Case("heat-signals", Program.HEAT, 1, 1),
            new Case("transpose", Program.TRANSPOSE, 1, 1),
            new Case("gups", Program.GUPS, 1, 1));

    static final List<Case> TWELVE = ALL.subList(0, 12);

    private static final List<Case> BULK = ALL.subList(15, 26);

    /** Returns the cases that some words stand for, in the usual order. */
    static List<Case> select(List<String> words) {
        List<String> wanted = words.stream()
                .map(word -> word.strip().toLowerCase(Locale.ROOT))
                .toList();
        for (String word : wanted) {
            if (ALL.stream().noneMatch(each -> each.answersTo(word))) {
                throw new IllegalArgumentException(
                        "no case is named '%s'; choose from all, cases, twelve, bulk, examples, heat, %s"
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

    double target(Transport transport) {
        return transport == Transport.SHM ? shmTarget : tcpTarget;
    }

    private boolean answersTo(String word) {
        return List.of("all", name, program.lowerCaseName()).contains(word)
                || (word.equals("examples") && program != Program.CASES)
                || (word.equals("twelve") && TWELVE.contains(this))
                || (word.equals("bulk") && BULK.contains(this));
    }
}
