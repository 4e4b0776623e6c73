package dev.oriel.runtime;

import static java.util.Objects.requireNonNull;

import dev.oriel.OrielException;
import dev.oriel.Settings;
import dev.oriel.ffm.linux.Machine;
import dev.oriel.ffm.pmi.LauncherException;
import dev.oriel.progress.Engine;
import dev.oriel.transport.TransportContext;
import java.io.IOError;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** What one transport knows of its job. {@link Routing} sets the addresses and the engine once they exist. */
final class JobTransportContext implements TransportContext {
    private final int rank;
    private final Settings settings;
    private final List<Introduction> ranks;
    private final boolean oneMachine;
    IntFunction<byte[]> addresses = _ -> Rounds.NOTHING;

    @Nullable
    Engine engine;

    JobTransportContext(int rank, Settings settings, List<Introduction> ranks) {
        this.rank = rank;
        this.settings = settings;
        this.ranks = ranks;
        oneMachine = ranks.stream()
                .allMatch(other ->
                        other.machine().sharesLoopbackWith(ranks.get(rank).machine()));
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
        } catch (LauncherException e) {
            // An Error stops this rank. The other rank must not be blamed for the loss of this one's launcher.
            throw new IOError(new OrielException(String.valueOf(e.getMessage()), e));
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
