package dev.oriel.watch;

import dev.oriel.Communicator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** The communicator or window on which a call is made. */
public final class Scope {
    /**
     * Equal on all members without any communication, since it is a hash of the collective calls that created this
     * scope.
     */
    public final long id;

    /** The communicator without its wrapper. For a window, the communicator that created it. */
    public final Communicator members;

    public final Site site;
    private final Communicator world;
    private final AtomicLong children = new AtomicLong();
    private final AtomicLong shrinks = new AtomicLong();
    private final Map<Long, Long> subsets = new ConcurrentHashMap<>();

    Scope(long id, Communicator members, Communicator world, Site site) {
        this.id = id;
        this.members = members;
        this.world = world;
        this.site = site;
    }

    public boolean has(int member) {
        return member >= 0 && member < members.size();
    }

    public int rankInJob(int member) {
        return members.rankIn(world, member);
    }

    boolean isWorld() {
        return members.equals(world);
    }

    Scope child(Communicator childMembers, Site childSite) {
        return new Scope(idOf(children.incrementAndGet(), childMembers), childMembers, world, childSite);
    }

    /**
     * Counted apart from other children: after a failure, members may have created different numbers of those, but all
     * have shrunk equally often.
     */
    Scope shrunk(Communicator survivors, Site childSite) {
        return new Scope(idOf(-shrinks.incrementAndGet(), survivors), survivors, world, childSite);
    }

    /** Counted for each tag and list of members, since other ranks do not know of the call. */
    Scope subset(Communicator chosen, int tag, Site childSite) {
        long key = IntStream.range(0, chosen.size())
                .mapToLong(member -> chosen.rankIn(world, member))
                .reduce(Digests.mix(~id, tag), Digests::mix);
        return new Scope(Digests.mix(key, subsets.merge(key, 1L, Long::sum)), chosen, world, childSite);
    }

    /** The first member's rank distinguishes the communicators that one split creates. */
    private long idOf(long number, Communicator childMembers) {
        return Digests.mix(Digests.mix(id, number), childMembers.rankIn(world, 0));
    }
}
