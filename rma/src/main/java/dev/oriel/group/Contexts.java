package dev.oriel.group;

import dev.oriel.failure.LossListener;
import dev.oriel.failure.Membership;
import dev.oriel.failure.Timeouts;
import dev.oriel.failure.Verdicts;
import dev.oriel.failure.Vitals;
import dev.oriel.progress.Engine;
import dev.oriel.wire.Group;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A rank's contexts, from their creation until all their members have left. */
public final class Contexts implements Membership.Listener {
    public static final long WORLD_ID = 0;
    public static final long CHECK_ID = 1;

    /** This many bits hold any rank, and any count of ranks. */
    public static final int RANK_BITS = 17;

    /** The size of the largest job. */
    public static final int MAX_RANKS = (1 << RANK_BITS) - 1;

    private final Engine engine;
    private final Membership membership;
    private final Verdicts verdicts;
    private final Long2ObjectHashMap<Context> byId = new Long2ObjectHashMap<>();
    private final List<Context> open = new ArrayList<>();
    private @Nullable Context lastUsed;
    private long idsIssued;
    private long recordsTaken;
    volatile boolean threwDeparture;

    public Contexts(Engine engine, Timeouts timeouts, LossListener listener, Vitals vitals) {
        this.engine = engine;
        membership = new Membership(engine, this, listener);
        verdicts = new Verdicts(engine, membership, timeouts, vitals);
    }

    /** Starts the heartbeats and the agents. From now on records are handled. */
    public void start() {
        verdicts.start();
        engine.start(new Dispatcher(this, verdicts), membership::stopAfter);
    }

    public Engine engine() {
        return engine;
    }

    public Membership membership() {
        return membership;
    }

    /** Whether a call here has failed because another rank left. Needs no lock. */
    public boolean threwDeparture() {
        return threwDeparture;
    }

    /** A positive id that no rank will issue again. */
    public long newId() {
        return ++idsIssued << RANK_BITS | engine.rank();
    }

    /**
     * Opens a context, whose handler must be set before the lock is released. The members agree on the id first, and
     * synchronise afterwards: records for a context that is not open are dropped.
     */
    public Context open(long id, Group group) {
        Context context = new Context(this, id, group);
        Context clash = byId.put(id, context);
        assert clash == null;
        open.add(context);
        return context;
    }

    /** The contexts that some member has yet to leave, by id. */
    public List<Context> all() {
        List<Context> all = new ArrayList<>(open);
        all.sort(Comparator.comparingLong(Context::id));
        return all;
    }

    /** How many records have come for any context. */
    public long recordsTaken() {
        return recordsTaken;
    }

    /** Sums up all contexts. */
    public void report(Activity activity) {
        activity.unconfirmedFragments = 0;
        activity.epochs.setLength(0);
        for (Context context : byId.values()) {
            context.handler().report(activity);
        }
    }

    boolean dispatch(int rank, RecordType type, Incoming record) {
        recordsTaken++;
        long id = record.context();
        Context context = lastUsed;
        if (context == null || context.id() != id) {
            context = byId.get(id);
            lastUsed = context;
        }
        if (context == null) {
            if (type == RecordType.NOTIFY_ON_LEAVING) {
                engine.channels().to(rank).newRecord(RecordType.MEMBER_LEFT, id).append();
            } else if (type == RecordType.SUBTREE_LEFT || type == RecordType.REPORT_ON_LEAVING) {
                engine.channels().to(rank).newRecord(RecordType.ALL_LEFT, id).append();
            }
            return true;
        }
        int member = context.group().memberOf(rank);
        record.require(member != Group.ABSENT, "a context that its sender is not in");
        return context.onRecord(member, type, record);
    }

    @Override
    public void onDeath(int rank) {
        for (Context context : all()) {
            int member = context.group().memberOf(rank);
            if (member != Group.ABSENT) {
                context.onDeath(member);
            }
        }
    }

    @Override
    public void onStop() {
        for (int i = 0; i < open.size(); i++) {
            open.get(i).stop();
        }
    }

    void remove(Context context) {
        byId.remove(context.id());
        open.remove(context);
        lastUsed = null;
    }

    /** Called once the engine has halted. */
    public void releaseAll() {
        all().forEach(Context::release);
    }
}
