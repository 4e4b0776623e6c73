package dev.oriel.conformance.model;

import dev.oriel.Window;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;

/** One epoch of a random program, on all ranks. Its steps have no race, so any order of them gives one outcome. */
record Phase(Phase.Sync sync, List<Step> steps) {
    enum Sync {
        FENCE,
        POST_START,
        EXCHANGE,
        LOCK_ALL,
        LOCK_SHARED,
        LOCK_EXCLUSIVE;

        boolean isPassive() {
            return this == LOCK_ALL || this == LOCK_SHARED || this == LOCK_EXCLUSIVE;
        }
    }

    static Arbitrary<Phase> among(int ranks) {
        return Combinators.combine(
                        Arbitraries.of(Sync.class), Step.among(ranks).list().ofMaxSize(25))
                .as(Phase::withoutRaces);
    }

    private static Phase withoutRaces(Sync sync, List<Step> candidates) {
        List<Step> steps = new ArrayList<>();
        for (Step candidate : candidates) {
            if (steps.stream().allMatch(earlier -> candidate.mayFollow(earlier, sync.isPassive()))) {
                steps.add(candidate);
            }
        }
        return new Phase(sync, steps);
    }

    /** Runs one rank's steps in their epoch, and returns what each step fetched, by its index. */
    Map<Integer, MemorySegment> run(WindowKind.Opened opened, int self) {
        Window window = opened.window();
        Map<Integer, MemorySegment> fetched = new TreeMap<>();
        Consumer<IntPredicate> issueTo = targets -> {
            for (int i = 0; i < steps.size(); i++) {
                Step step = steps.get(i);
                if (step.origin() == self && targets.test(step.target())) {
                    fetched.put(i, step.issue(window, opened.base(step.target())));
                    if (step.flushed() && sync.isPassive()) {
                        window.flush(step.target());
                    }
                }
            }
        };
        int[] targets = steps.stream()
                .filter(step -> step.origin() == self)
                .mapToInt(Step::target)
                .distinct()
                .toArray();
        int[] origins = steps.stream()
                .filter(step -> step.target() == self)
                .mapToInt(Step::origin)
                .toArray();
        switch (sync) {
            case FENCE -> {
                window.fence();
                issueTo.accept(_ -> true);
                window.fence();
            }
            case POST_START -> {
                try (var _ = window.post(origins);
                        var _ = window.start(targets)) {
                    issueTo.accept(_ -> true);
                }
            }
            case EXCHANGE -> {
                try (var _ = window.exchange(IntStream.concat(IntStream.of(origins), IntStream.of(targets))
                        .toArray())) {
                    issueTo.accept(_ -> true);
                }
            }
            case LOCK_ALL -> {
                try (var _ = window.lockAll()) {
                    issueTo.accept(_ -> true);
                }
            }
            case LOCK_SHARED, LOCK_EXCLUSIVE -> {
                for (int target : targets) {
                    try (var _ = sync == Sync.LOCK_SHARED ? window.lockShared(target) : window.lockExclusive(target)) {
                        issueTo.accept(rank -> rank == target);
                    }
                }
            }
        }
        return fetched;
    }
}
