package dev.oriel.conformance.model;

import static dev.oriel.conformance.Data.assertLongs;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.oriel.WindowOption;
import dev.oriel.conformance.WindowKind;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tag;

/** Random legal programs against a model that runs their steps one after another. */
class ProgramModelTest {
    record Program(Placements.Placement placement, List<Phase> phases) {}

    @Provide
    Arbitrary<Program> programs() {
        return Arbitraries.of(1, 2, 3, 4, 5)
                .flatMap(ranks -> Combinators.combine(
                                Placements.of(ranks),
                                Phase.among(ranks).list().ofMinSize(1).ofMaxSize(8))
                        .as(Program::new));
    }

    @Tag("slow")
    @Property(tries = 150, seed = "3")
    void memoryAndFetchedValuesMatch(
            @ForAll("programs") Program program, @ForAll WindowKind kind, @ForAll boolean longAtomics) {
        WindowOption[] options = longAtomics ? WindowOption.values() : new WindowOption[0];
        program.placement.job().run(world -> {
            long[][] model = new long[world.size()][Step.LONGS];
            try (WindowKind.Opened opened = kind.open(world, 8L * Step.LONGS, options)) {
                boolean afterPassive = false;
                for (Phase phase : program.phases) {
                    // Between active epochs there is no barrier: they must order themselves.
                    if (afterPassive || phase.sync().isPassive()) {
                        world.barrier();
                    }
                    afterPassive = phase.sync().isPassive();
                    Map<Integer, MemorySegment> fetched = phase.run(opened, world.rank());
                    for (int i = 0; i < phase.steps().size(); i++) {
                        Step step = phase.steps().get(i);
                        long[] expected = step.applyTo(model[step.target()]);
                        if (step.origin() == world.rank()) {
                            assertArrayEquals(expected, fetched.get(i).toArray(JAVA_LONG), step::toString);
                        }
                    }
                }
                opened.window().fence();
                assertLongs(opened.local(), model[world.rank()]);
                opened.window().free();
            }
        });
    }
}
