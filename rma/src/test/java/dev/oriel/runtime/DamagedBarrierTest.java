package dev.oriel.runtime;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.group.Context;
import dev.oriel.wire.GroupRecords.BarrierSlots;
import dev.oriel.wire.GroupRecords.BarrierStep;
import dev.oriel.wire.RecordType;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** A damaged record of the barrier costs its sender, and not the rank that receives it. */
class DamagedBarrierTest {
    private static final int MEMORY_BYTES = 1 << 16;

    @Test
    void aStepMustNameAMember() {
        assertSenderIsCutOff(
                "an unknown outcome",
                context -> context.newRecord(0, RecordType.BARRIER_STEP)
                        .set(BarrierStep.NUMBER, 1)
                        .set(BarrierStep.OUTCOME, 1000)
                        .send());
    }

    @Test
    void slotsMustBeAlignedAndLieInTheirMemory() {
        try (SharedMemory memory = SharedMemory.create("test", MEMORY_BYTES)) {
            for (long offset : new long[] {-8, 1, MEMORY_BYTES, Long.MAX_VALUE}) {
                assertSenderIsCutOff("misplaced slots", context -> sendSlots(context, memory, offset));
            }
        }
    }

    @Test
    void slotsAreMappedOnlyOnce() {
        try (SharedMemory memory = SharedMemory.create("test", MEMORY_BYTES)) {
            assertSenderIsCutOff("unexpected slots", context -> {
                sendSlots(context, memory, 0);
                sendSlots(context, memory, 0);
            });
        }
    }

    private static void sendSlots(Context context, SharedMemory memory, long offset) {
        context.newRecord(0, RecordType.BARRIER_SLOTS)
                .set(BarrierSlots.OFFSET, offset)
                .send(memory.handle().toBytes());
    }

    private static void assertSenderIsCutOff(String fault, Consumer<Context> damage) {
        Simulation simulation = new Simulation(1, 3);
        simulation.run(world -> {
            Context context = ((GroupCommunicator) world).context;
            if (world.rank() == 1) {
                context.engine().runLocked(() -> damage.accept(context));
            }
            while (world.failedRanks().length == 0) {
                simulation.threads.park(10_000_000);
            }
        });
        assertEquals(Set.of(1), simulation.losses().keySet());
        assertTrue(simulation.losses().get(1).contains(fault), simulation.losses()::toString);
    }
}
