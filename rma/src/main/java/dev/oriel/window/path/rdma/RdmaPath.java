package dev.oriel.window.path.rdma;

import dev.oriel.window.memory.Parts;
import dev.oriel.window.path.records.RecordPath;
import java.util.List;

/** Operations by the card where it can do them, and all else as records. A record follows the card's earlier writes. */
public final class RdmaPath extends RecordPath {
    private final boolean cardAtomics;

    public RdmaPath(Parts parts, int member, List<RecordPath> touched) {
        super(parts, member, touched, CardOperations::new);
        cardAtomics = parts.descriptorOf(member).cardAtomics();
    }

    /** The card's later operations could pass earlier records. */
    @Override
    public void flush(Flush depth, String call) {
        super.flush(depth == Flush.ORDERED ? Flush.REMOTE : depth, call);
    }

    @Override
    public void signal(int signal, String call) {
        if (cardAtomics) {
            // The record could pass the card's atomics.
            outstanding.awaitSources(call);
        }
        super.signal(signal, call);
    }
}
