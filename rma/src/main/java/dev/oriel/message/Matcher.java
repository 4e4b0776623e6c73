package dev.oriel.message;

import dev.oriel.Communicator;
import dev.oriel.progress.Wait;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The receives that wait for messages and the messages that wait for receives. The oldest match wins. */
final class Matcher {
    private static final long ANY = keyOf(Communicator.ANY_SOURCE, Communicator.ANY_TAG);

    private final KeyedQueues<Receive> posted = new KeyedQueues<>();
    private final KeyedQueues<UnexpectedMessage> waiting = new KeyedQueues<>();

    private final KeyedQueues<Wait> probes = new KeyedQueues<>();

    /** A receive that was posted while no other waited. That is the usual case, and it needs no hashing. */
    private @Nullable Receive eldest;

    /** Likewise a message that came while no other waited. */
    private @Nullable UnexpectedMessage earliest;

    private long receivesPosted;
    private int wildcards;

    void post(Receive receive) {
        receive.order = ++receivesPosted;
        if (eldest == null && posted.isEmpty()) {
            eldest = receive;
        } else {
            posted.add(keyOf(receive.peer, receive.tag), receive.node);
            wildcards += hasWildcard(receive) ? 1 : 0;
        }
    }

    void withdraw(Receive receive) {
        if (receive == eldest) {
            eldest = null;
        } else {
            posted.remove(receive.node);
            wildcards -= hasWildcard(receive) ? 1 : 0;
        }
    }

    @Nullable
    Receive receiveFor(int source, int tag) {
        if (eldest != null && matches(eldest.peer, eldest.tag, source, tag)) {
            return eldest;
        }
        Receive oldest = posted.first(keyOf(source, tag));
        if (wildcards > 0) {
            oldest = older(oldest, posted.first(keyOf(source, Communicator.ANY_TAG)));
            oldest = older(oldest, posted.first(keyOf(Communicator.ANY_SOURCE, tag)));
            oldest = older(oldest, posted.first(ANY));
        }
        return oldest;
    }

    List<Receive> receives() {
        return Stream.concat(Stream.ofNullable(eldest), posted.allItems().stream())
                .toList();
    }

    void add(UnexpectedMessage unexpected) {
        if (earliest == null && waiting.isEmpty()) {
            earliest = unexpected;
        } else {
            waiting.add(keyOf(unexpected.source, unexpected.tag), unexpected.exact);
            waiting.add(keyOf(unexpected.source, Communicator.ANY_TAG), unexpected.bySource);
            waiting.add(keyOf(Communicator.ANY_SOURCE, unexpected.tag), unexpected.byTag);
            waiting.add(ANY, unexpected.byAge);
        }
        if (!probes.isEmpty()) {
            probes.forEach(keyOf(unexpected.source, unexpected.tag), Wait::wake);
            probes.forEach(keyOf(unexpected.source, Communicator.ANY_TAG), Wait::wake);
            probes.forEach(keyOf(Communicator.ANY_SOURCE, unexpected.tag), Wait::wake);
            probes.forEach(ANY, Wait::wake);
        }
    }

    /** Wakes the wait at each unexpected message that matches, until it is removed. */
    void addProbe(int source, int tag, KeyedQueues.Node<Wait> wait) {
        probes.add(keyOf(source, tag), wait);
    }

    void removeProbe(KeyedQueues.Node<Wait> wait) {
        probes.remove(wait);
    }

    void wakeAll() {
        receives().forEach(Receive::wake);
        probes.allItems().forEach(Wait::wake);
    }

    void remove(UnexpectedMessage unexpected) {
        if (unexpected == earliest) {
            earliest = null;
            return;
        }
        waiting.remove(unexpected.exact);
        waiting.remove(unexpected.bySource);
        waiting.remove(unexpected.byTag);
        waiting.remove(unexpected.byAge);
    }

    /** Source and tag may be wildcards. */
    @Nullable
    UnexpectedMessage unexpectedFor(int source, int tag) {
        if (earliest != null && matches(source, tag, earliest.source, earliest.tag)) {
            return earliest;
        }
        return waiting.isEmpty() ? null : waiting.first(keyOf(source, tag));
    }

    /** Removes all that match, and returns them oldest first. */
    List<UnexpectedMessage> takeAll(int source, int tag) {
        List<UnexpectedMessage> arrived = new ArrayList<>();
        for (UnexpectedMessage next; (next = unexpectedFor(source, tag)) != null; remove(next)) {
            arrived.add(next);
        }
        return arrived;
    }

    private static boolean matches(int wantedSource, int wantedTag, int source, int tag) {
        return (wantedSource == source || wantedSource == Communicator.ANY_SOURCE)
                && (wantedTag == tag || wantedTag == Communicator.ANY_TAG);
    }

    private static boolean hasWildcard(Receive receive) {
        return (receive.peer | receive.tag) < 0;
    }

    private static @Nullable Receive older(@Nullable Receive first, @Nullable Receive second) {
        return first == null || (second != null && second.order < first.order) ? second : first;
    }

    private static long keyOf(int source, int tag) {
        return (long) source << Integer.SIZE | Integer.toUnsignedLong(tag);
    }
}
