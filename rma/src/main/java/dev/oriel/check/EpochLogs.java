package dev.oriel.check;

import java.io.DataInput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Brings an epoch's accesses together at their target. An origin delivers its log before it ends its side of the epoch,
 * so the target has them all when its own side ends.
 */
final class EpochLogs {
    /** The origin of a fence epoch, which all origins share. */
    static final int EVERYONE = -1;

    /** The n-th fence epoch of a window, or the n-th time that an origin starts on a target and that posts to it. */
    record EpochId(long window, int origin, long number) {}

    record Log(EpochId epoch, List<Touch> accesses) {}

    private final PostOffice mailbox;
    private final Map<EpochId, List<Touch>> arrived = new HashMap<>();

    EpochLogs(PostOffice mailbox) {
        this.mailbox = mailbox;
        mailbox.subscribe(PostOffice.Subject.EPOCH_LOG, this::read);
    }

    void deliver(Map<Integer, Log> byTarget, BooleanSupplier isMoot) {
        Map<Integer, PostOffice.Writer> letters = new HashMap<>();
        byTarget.forEach((target, log) -> letters.put(target, out -> {
            out.writeLong(log.epoch.window);
            out.writeInt(log.epoch.origin);
            out.writeLong(log.epoch.number);
            Touch.writeAll(out, log.accesses);
        }));
        mailbox.deliverAll(PostOffice.Subject.EPOCH_LOG, letters, isMoot);
    }

    /** Finds the conflicts between different origins in an epoch that has ended. An origin finds its own itself. */
    void judge(List<EpochId> epoch, Consumer<Conflict> reporter) {
        Map<Integer, List<Touch>> byOrigin = take(epoch).stream()
                .collect(Collectors.groupingBy(access -> access.origin, TreeMap::new, Collectors.toList()));
        if (byOrigin.size() > 1) {
            TouchMap others = new TouchMap();
            for (List<Touch> accesses : byOrigin.values()) {
                accesses.forEach(access -> others.conflictWith(access).ifPresent(reporter));
                accesses.forEach(others::add);
            }
        }
    }

    synchronized void forget(long window) {
        arrived.keySet().removeIf(key -> key.window == window);
    }

    private synchronized List<Touch> take(List<EpochId> keys) {
        return keys.stream()
                .map(arrived::remove)
                .filter(Objects::nonNull)
                .flatMap(List::stream)
                .toList();
    }

    private synchronized void read(int origin, DataInput in) throws IOException {
        EpochId key = new EpochId(in.readLong(), in.readInt(), in.readLong());
        arrived.computeIfAbsent(key, _ -> new ArrayList<>()).addAll(Touch.readAll(in, origin));
    }
}
