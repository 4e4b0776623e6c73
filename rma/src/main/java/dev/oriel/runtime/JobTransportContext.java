package dev.oriel.runtime;

import static java.util.Objects.requireNonNull;

import dev.oriel.OrielException;
import dev.oriel.Settings;
import dev.oriel.progress.Engine;
import dev.oriel.transport.TransportContext;
import java.io.IOError;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** What one transport knows of its job. The addresses and the engine come later than the transport itself. */
final class JobTransportContext implements TransportContext {
    private final int rank;
    private final Settings settings;
    private final List<Introduction> ranks;
    private final boolean oneMachine;
    private IntFunction<byte[]> addresses = _ -> Rounds.NOTHING;
    private @Nullable Engine engine;

    JobTransportContext(int rank, Settings settings, List<Introduction> ranks) {
        this.rank = rank;
        this.settings = settings;
        this.ranks = ranks;
        oneMachine = ranks.stream()
                .allMatch(other ->
                        other.machine().sharesLoopbackWith(ranks.get(rank).machine()));
    }

    void setAddresses(IntFunction<byte[]> all) {
        addresses = all;
    }

    void setEngine(Engine started) {
        engine = started;
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int size() {
        return ranks.size();
    }

    @Override
    public Settings settings() {
        return settings;
    }

    @Override
    public byte[] secret() {
        return ranks.getFirst().secret().clone();
    }

    @Override
    public boolean isOnOneMachine() {
        return oneMachine;
    }

    @Override
    public List<BitSet> cpusOfLocalRanksUpToThis() {
        return ranks.subList(0, rank + 1).stream()
                .map(Introduction::machine)
                .filter(machine ->
                        machine.kernel().equals(ranks.get(rank).machine().kernel()))
                .map(Machine::cpus)
                .toList();
    }

    @Override
    public String hostNameOf(int other) {
        return ranks.get(other).machine().name();
    }

    @Override
    public byte[] addressOf(int other) {
        try {
            return addresses.apply(other);
        } catch (OrielException e) {
            // An error, so that this rank leaves: the loss of its launcher is no fault of the other's.
            throw new IOError(e);
        }
    }

    @Override
    public void sendNote(int other, byte[] note) {
        requireNonNull(engine).channels().sendNote(other, note);
    }

    @Override
    public boolean spendReserve() {
        return engine != null && engine.reserve().spendDescriptor();
    }

    @Override
    public void countCopied(long bytes) {
        requireNonNull(engine).counters().bytesCopied += bytes;
    }
}
