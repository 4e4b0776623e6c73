package dev.oriel.group;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.RankFailedException;
import dev.oriel.RankLeftException;
import dev.oriel.RevokedException;
import dev.oriel.failure.Membership;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Task;
import dev.oriel.progress.Wait;
import dev.oriel.wire.Channel;
import dev.oriel.wire.Group;
import dev.oriel.wire.GroupRecords.Revoke;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.Outgoing;
import dev.oriel.wire.RecordType;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The group of one communicator or window, whose records carry its id. It knows why a call cannot go on: it is closed
 * or revoked, or a member is dead or has left. In the checks, {@code call} names what the user asked for. The getters
 * of final fields need no lock.
 */
public final class Context {
    private static final int NO_ONE = -1;

    private final Contexts contexts;
    private final Engine engine;
    private final long id;
    private final Group group;
    private final int self;
    private final Departures departures;

    private final List<Context> dependents = new ArrayList<>(0);
    /** Replaced at each death, so that {@link #isDead} needs no lock. */
    private volatile BitSet dead = new BitSet();

    private BitSet acknowledged = new BitSet();
    private @Nullable Context parent;
    private @Nullable Handler handler;
    private int deaths;
    private boolean revoked;
    /** Why a member gave up a collective call. Empty if none has, as when the program revokes. */
    private String causeOfRevocation = "";
    /** The member whose departure was that cause, if there is one. */
    private int leaver = NO_ONE;

    private boolean closed;
    private boolean released;
    private boolean stopped;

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

    /** Makes this context share the revocation and the acknowledged deaths of another over the same group. */
    public void dependOn(Context owner) {
        parent = owner;
        owner.dependents.add(this);
        acknowledged = owner.acknowledged;
        revoked = owner.revoked;
        causeOfRevocation = owner.causeOfRevocation;
    }

    /** Whether this rank can map the member's memory. */
    public boolean sharesMemoryWith(int member) {
        return engine.topology().sharesMemoryWith(group.rankOf(member));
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

    /** Needs no lock. */
    public boolean isDead(int member) {
        return dead.get(member);
    }

    /** Whether a member on this host can no longer touch memory. One that was declared dead may still run a while. */
    public boolean hasStopped(int member) {
        return isDead(member) && membership().hasEnded(group.rankOf(member));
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

    /** Throws if the context is closed, or this rank has stopped. */
    public void requireOpen(String call) {
        if (stopped) {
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

    /** Throws if a call needs a new link and no descriptor is free. The call must have changed nothing yet. */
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

    /** Throws if the context is not usable, any member is dead, or one has given up a collective call. */
    public void requireAllAlive(String call) {
        requireUsable(call);
        if (!dead.isEmpty()) {
            throw failed(dead.nextSetBit(0), call);
        }
        if (!causeOfRevocation.isEmpty()) {
            throw leaver != NO_ONE
                    ? left(leaver, call)
                    : new RevokedException(cannot(call) + causeOfRevocation + ". Close it, and create another");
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

    /** For a wait on any member: throws if a death has not been acknowledged, or all others are dead or have left. */
    public void requireSomeoneElse(String call) {
        requireDeathsAcknowledged(call);
        if (departures.haveAllOthersGone() && engine.channels().hasSentAllTo(engine.rank())) {
            requirePresent((self + 1) % size(), call);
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
        if (stopped) {
            return failed(self, call);
        }
        contexts.threwDeparture |= !causeOfRevocation.isEmpty();
        return new RevokedException(cannot(call) + "the communicator is revoked"
                + (causeOfRevocation.isEmpty() ? "" : ", because " + causeOfRevocation)
                + ". Go on with the one from shrink()");
    }

    public RankFailedException failed(int member, String call) {
        if (stopped) {
            String causeOfStop = membership().causeOfDeath(engine.rank());
            return new RankFailedException(
                    self, cannot(call) + "it is out of the job, and the others go on without it (" + causeOfStop + ")");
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

    /** The start of an exception's message, to which the caller appends the cause. Needs no lock. */
    public String cannot(String call) {
        return "Rank " + self + " cannot " + call + ": ";
    }

    public void revoke() {
        revoke("", NO_ONE);
    }

    /**
     * Ends a collective call that this rank gives up midway, on the members that would otherwise wait for it. They
     * cannot know how far the call has come. So a communicator is revoked, and a window has no more collective calls.
     */
    public void giveUp(String call, Throwable cause) {
        // A death ends every collective call by itself, and leaves the survivors their other calls.
        if (!hasDead()) {
            revoke(
                    name(self) + " gave up in the middle of " + call + " (" + cause + ")",
                    cause instanceof RankLeftException left ? left.rank() : NO_ONE);
        }
    }

    private void revoke(String cause, int member) {
        if (!revoked && !closed) {
            spreadRevocation(cause, member);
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

    /** The handler is no longer busy. The context may now be released, but not under the feet of the caller. */
    public void onIdle() {
        if (closed && !released) {
            engine.addTask(() -> {
                departures.advance();
                return Task.DONE;
            });
        }
    }

    /** Closes a context that other members may have failed to open. */
    public void abandon() {
        departures.askOnLeaving();
        close();
    }

    boolean onRecord(int member, RecordType type, Incoming record) {
        switch (type) {
            case REVOKE -> spreadRevocation(new String(record.dataArray(), UTF_8), record.getInt(Revoke.LEAVER));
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
            BitSet more = deadMembers();
            more.set(member);
            dead = more;
            deaths++;
            if (revoked && parent == null) {
                Revocation.forward(this, causeOfRevocation, leaver);
            }
            handler().onDeath(member);
            departures.askOnLeaving();
        }
    }

    /** This rank stops. It allocates nothing, and may be called again if it throws. */
    void stop() {
        stopped = true;
        revoked = true;
        handler().onStop();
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

    private void spreadRevocation(String cause, int member) {
        if (revoked || !causeOfRevocation.isEmpty()) {
            return;
        }
        leaver = member >= 0 && member < size() ? member : NO_ONE;
        causeOfRevocation = cause;
        Revocation.forward(this, cause, leaver);
        if (parent == null) {
            markRevoked(cause);
        }
        engine.wakeSleepers();
    }

    private void markRevoked(String cause) {
        if (!revoked) {
            revoked = true;
            causeOfRevocation = cause;
            handler().onRevoked();
            List.copyOf(dependents).forEach(window -> window.markRevoked(cause));
            departures.askOnLeaving();
            engine.wakeSleepers();
        }
    }

    private String name(int member) {
        int rank = group.rankOf(member);
        return rank == member ? "rank " + member : "rank " + member + " (" + rank + " in the job)";
    }
}
