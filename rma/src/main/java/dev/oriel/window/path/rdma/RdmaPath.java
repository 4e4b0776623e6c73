package dev.oriel.window.path.rdma;

import dev.oriel.window.memory.Descriptor;
import dev.oriel.window.memory.Parts;
import dev.oriel.window.path.PathLock;
import dev.oriel.window.path.records.RecordPath;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations and locks by the card where it can do them, and all else as records, which follow its earlier writes. */
public final class RdmaPath extends RecordPath {
    private final Descriptor target;
    private final @Nullable CardLock cardLock;

    public RdmaPath(Parts parts, int member, List<RecordPath> touched) {
        super(parts, member, touched, CardOperations::new);
        target = parts.descriptorOf(member);
        boolean bothHaveAtomics =
                target.lockAddress() != 0 && context.engine().registry().hasAtomics();
        cardLock = bothHaveAtomics ? new CardLock(outstanding, target, queuedLock) : null;
    }

    /** A notice or an unlock is carried out behind the card's writes. It may pass its reads and atomics, and records. */
    @Override
    public void flush(Flush depth, String call) {
        boolean onlyReadsAndWrites = !target.cardAtomics() && outstanding.unconfirmedRecords() == 0;
        if (depth == Flush.BEFORE_UNLOCK && cardLock != null && cardLock.isHeldByCard()) {
            super.flush(onlyReadsAndWrites ? Flush.LOCAL : Flush.REMOTE, call);
        } else if (depth == Flush.ORDERED && onlyReadsAndWrites && !target.relaxedOrdering()) {
            ((CardOperations) operations).holdWritesForNotice();
            super.flush(Flush.LOCAL, call);
        } else {
            super.flush(depth == Flush.ORDERED ? Flush.REMOTE : depth, call);
        }
    }

    @Override
    public void signal(int signal, String call) {
        if (target.cardAtomics()) {
            // The record could pass the card's atomics.
            outstanding.awaitSources(call);
        }
        super.signal(signal, call);
    }

    @Override
    public PathLock lock() {
        return cardLock != null ? cardLock : queuedLock;
    }
}
