package dev.oriel.group;

import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.RankFailedException;
import dev.oriel.RankLeftException;
import dev.oriel.RevokedException;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A group with traffic of its own, and the reasons why a call on it cannot go on: closed, revoked, a member dead or
 * departed. In the checks, {@code call} names what the user asked for. The first seven getters need no lock.
 */
public final class Context {
    private final Contexts contexts;
    private final Engine engine;
    private final long id;
    private final Group group;
    private final int self;
    private final Departures departures;
    private final BitSet dead = new BitSet();
    private final List<Context> dependents = new ArrayList<>(0);
    private BitSet acknowledged = new BitSet();
    private @Nullable Context parent;
    private @Nullable Handler handler;
    private int deaths;
    private boolean revoked;
    private boolean closed;
    private boolean released;
    private boolean lost;

    Context(Contexts contexts, long id, Group group) {
        this.contexts = contexts;
        engine = contexts.engine();
        this.id = id;
        this.group = group;
        self = group.memberOf(engine.rank());
        departures = new Departures(this);
        for (int member = 0; member < group.size(); member++) {
            dead.set(member, membership().isDead(group.rankOf(member)));
        }
    }

    public Engine engine() {
        return engine;
    }

    public Contexts contexts() {
        return contexts;
    }

    public Membership membership() {
        return contexts.membership();
    }

    public long id() {
        return id;
    }

    public Group group() {
        return group;
    }

    public int self() {
        return self;
    }

    public int size() {
        return group.size();
    }

    public void setHandler(Handler handler) {
        this.handler = handler;
    }

    public Handler handler() {
        return Objects.requireNonNull(handler);
    }

    /** Shares the revocation and the acknowledged deaths of a context over the same group. */
    public void dependOn(Context owner) {
        parent = owner;
        owner.dependents.add(this);
        acknowledged = owner.acknowledged;
        revoked = owner.revoked;
    }

    public Channel channelTo(int member) {
        return engine.channels().to(group.rankOf(member));
    }

    /** Starts a record of this context. */
    public Outgoing newRecord(int member, RecordType type) {
        return channelTo(member).newRecord(type, id);
    }

    /** Starts a wait that depends on a member, or on none if that is negative. */
    public Wait await(String what, int member) {
        return engine.await(what, member < 0 ? member : group.rankOf(member));
    }

    public boolean isClosed() {
        return closed;
    }

    public boolean isReleased() {
        return released;
    }

    public boolean isRevoked() {
        return revoked;
    }

    public boolean isDead(int member) {
        return dead.get(member);
    }

    /** Grows with each death that this rank learns of. */
    public int deaths() {
        return deaths;
    }

    public boolean hasDead() {
        return !dead.isEmpty();
    }

    /** Whether the member is known to have left. Asking makes sure that this rank will be told. */
    public boolean hasLeft(int member) {
        return departures.hasLeft(member);
    }

    /** Throws if the context is closed, or this rank has left the job as a dead one. */
    public void requireOpen(String call) {
        if (lost) {
            throw failed(self, call);
        }
        if (closed) {
            throw new IllegalStateException(cannot(call) + "the window or communicator is closed");
        }
    }

    /** Throws if the context is closed or revoked. */
    public void requireUsable(String call) {
        requireOpen(call);
        if (revoked) {
            throw revoked(call);
        }
    }

    /** For a program's call that has changed nothing yet: throws if it needs a new link, and no descriptor is free. */
    public void requireLink(int member, String call) {
        int rank = group.rankOf(member);
        if (!engine.channels().isOpen(rank)
                && member != self
                && !dead.get(member)
                && !engine.reserve().hasFreeDescriptor()) {
            throw new OutOfResourcesException(cannot(call) + "no descriptor is free for a link to " + name(member)
                    + ". Close files and try again, or raise the limit on open files (RLIMIT_NOFILE) with ulimit -n");
        }
    }

    /** Throws if the context is not usable or the member is dead. */
    public void requireAlive(int member, String call) {
        requireUsable(call);
        if (dead.get(member)) {
            throw failed(member, call);
        }
    }

    /** Throws if the context is not usable, or the member is dead or has left. */
    public void requirePresent(int member, String call) {
        requireAlive(member, call);
        if (hasLeft(member)) {
            throw left(member, call);
        }
    }

    /** Throws if the context is not usable or any member is dead. */
    public void requireAllAlive(String call) {
        requireUsable(call);
        if (!dead.isEmpty()) {
            throw failed(dead.nextSetBit(0), call);
        }
    }

    /** Throws if the context is not usable or a death has not been acknowledged. */
    public void requireDeathsAcknowledged(String call) {
        requireUsable(call);
        for (int member = dead.nextSetBit(0); member >= 0; member = dead.nextSetBit(member + 1)) {
            if (!acknowledged.get(member)) {
                throw failed(member, call);
            }
        }
    }

    /** For a wait on any member: throws if a death has not been acknowledged, or no other member is left. */
    public void requireSomeoneElse(String call) {
        requireDeathsAcknowledged(call);
        if (departures.haveAllOthersGone() && engine.channels().hasSentAllTo(engine.rank())) {
            int next = (self + 1) % size();
            requirePresent(next, call);
        }
    }

    /** The members known to be dead. */
    public BitSet deadMembers() {
        return (BitSet) dead.clone();
    }

    public int[] acknowledgeDeaths() {
        acknowledged.or(dead);
        return dead.stream().toArray();
    }

    public OrielException revoked(String call) {
        return lost
                ? failed(self, call)
                : new RevokedException(cannot(call) + "the communicator is revoked. Go on with the one from shrink()");
    }

    public RankFailedException failed(int member, String call) {
        if (lost) {
            String ownEnd = membership().causeOfDeath(engine.rank());
            return new RankFailedException(
                    self, cannot(call) + "it is out of the job, and the others go on without it (" + ownEnd + ")");
        }
        String cause = membership().causeOfDeath(group.rankOf(member));
        return new RankFailedException(
                member,
                cannot(call) + name(member) + " has failed (" + cause + "). To go on without it, revoke and shrink");
    }

    public RankLeftException left(int member, String call) {
        contexts.threwDeparture = true;
        return new RankLeftException(
                member,
                cannot(call) + name(member) + " has closed its end. If an exception made it leave, see its output;"
                        + " otherwise synchronise before closing, as a window's free() does");
    }

    /** The start of a message, which goes on with the cause. Needs no lock. */
    public String cannot(String call) {
        return "Rank " + self + " cannot " + call + ": ";
    }

    public void revoke() {
        if (!revoked && !closed) {
            Revocation.forward(this);
            markRevoked();
            engine.poll();
            Revocation.awaitSent(this);
        }
    }

    /** Announces that this rank has left. The handler goes on serving until all members have. */
    public void close() {
        if (!closed) {
            closed = true;
            departures.leave();
            engine.wakeSleepers();
        }
    }

    /** Closes a context that other members may have failed to open. */
    public void abandon() {
        departures.askOnLeaving();
        close();
    }

    boolean onRecord(int member, RecordType type, Incoming record) {
        switch (type) {
            case REVOKE -> {
                if (!revoked) {
                    Revocation.forward(this);
                    markRevoked();
                }
            }
            case NOTIFY_ON_LEAVING -> departures.onWatch(member);
            case MEMBER_LEFT -> departures.onLeft(member);
            case SUBTREE_LEFT -> departures.onSubtreeLeft(member);
            case REPORT_ON_LEAVING -> departures.onAsked(member);
            case ALL_LEFT -> departures.onAllLeft();
            default -> {
                return handler().onRecord(member, type, record);
            }
        }
        return true;
    }

    void onDeath(int member) {
        if (!released) {
            dead.set(member);
            deaths++;
            if (revoked && parent == null) {
                Revocation.forward(this);
            }
            handler().onDeath(member);
            departures.askOnLeaving();
        }
    }

    /** This rank has left as a dead one. Here that is as if the context were revoked and everyone else dead. */
    void onOwnEnd() {
        lost = true;
        revoked = true;
        handler().onRevoked();
        for (int member = 0; member < size(); member++) {
            if (member != self && !dead.get(member)) {
                dead.set(member);
                handler().onDeath(member);
            }
        }
    }

    void release() {
        if (!released) {
            released = true;
            closed = true;
            contexts.remove(this);
            if (parent != null) {
                parent.dependents.remove(this);
            }
            handler().onReleased();
        }
    }

    private void markRevoked() {
        if (!revoked) {
            revoked = true;
            handler().onRevoked();
            List.copyOf(dependents).forEach(Context::markRevoked);
            departures.askOnLeaving();
            engine.wakeSleepers();
        }
    }

    private String name(int member) {
        int rank = group.rankOf(member);
        return rank == member ? "rank " + member : "rank " + member + " (" + rank + " in the job)";
    }
}
