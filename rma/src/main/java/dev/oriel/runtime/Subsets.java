package dev.oriel.runtime;

import dev.oriel.group.Arguments;
import dev.oriel.group.Context;
import dev.oriel.progress.Wait;
import dev.oriel.wire.GroupRecords.Subset;
import dev.oriel.wire.Incoming;
import dev.oriel.wire.RecordType;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;

/**
 * Lets some members of a communicator meet while the others do something else. The first of them leads: each of the
 * rest waits only for it, and it tells them if one has died or left. Callers hold the lock.
 */
final class Subsets {
    private static final String CALL = "make a subset";

    private record Sender(int member, long key) {}

    private final Context context;

    /** The values that have come, and that no meeting has taken yet. */
    private final Map<Sender, Queue<Long>> arrived = new HashMap<>();

    Subsets(Context context) {
        this.context = context;
    }

    void onRecord(int member, Incoming record) {
        arrived.computeIfAbsent(new Sender(member, record.getLong(Subset.KEY)), _ -> new ArrayDeque<>())
                .add(record.getLong(Subset.VALUE));
    }

    /** Checks the arguments of {@code subset}. */
    Meeting meeting(int[] members, int tag) {
        BitSet seen = new BitSet();
        long key = tag;
        for (int member : members) {
            Arguments.requireMember(context, member, CALL);
            seen.set(member);
            key = Long.rotateLeft(key * 0x9E37_79B9_7F4A_7C15L, 29) + member + 1;
        }
        if (seen.cardinality() < members.length || !seen.get(context.self())) {
            throw new IllegalArgumentException(context.cannot(CALL) + "its members, " + Arrays.toString(members)
                    + ", must name this rank, and no rank twice");
        }
        context.requireUsable(CALL);
        return new Meeting(members, key);
    }

    /** One call of {@code subset}. A negative value from the leader names the member that has made it fail. */
    final class Meeting {
        private final int[] members;
        private final long key;

        private Meeting(int[] members, long key) {
            this.members = members;
            this.key = key;
        }

        /** Returns the id of the new context, which the leader chooses. */
        long shareId() {
            return leads() ? tellAll(context.contexts().newId()) : hearLeader();
        }

        void barrier() {
            if (!leads()) {
                tell(members[0], 0);
                var _ = hearLeader();
                return;
            }
            for (int i = 1; i < members.length; i++) {
                try {
                    var _ = hear(members[i]);
                } catch (RuntimeException e) {
                    var _ = tellAll(~members[i]);
                    throw e;
                }
            }
            var _ = tellAll(0);
        }

        private boolean leads() {
            return members[0] == context.self();
        }

        private long tellAll(long value) {
            for (int i = 1; i < members.length; i++) {
                tell(members[i], value);
            }
            return value;
        }

        private void tell(int member, long value) {
            context.newRecord(member, RecordType.SUBSET)
                    .set(Subset.KEY, key)
                    .set(Subset.VALUE, value)
                    .send();
        }

        private long hearLeader() {
            long value = hear(members[0]);
            if (value < 0) {
                // The leader has seen a death, a departure or a revocation, and this rank will see it too.
                try (Wait wait = context.await("news of a member", (int) ~value)) {
                    while (true) {
                        context.requirePresent((int) ~value, CALL);
                        context.requirePresent(members[0], CALL);
                        wait.pause();
                    }
                }
            }
            return value;
        }

        private long hear(int member) {
            Sender sender = new Sender(member, key);
            try (Wait wait = context.await("a member of a subset", member)) {
                Queue<Long> values;
                while ((values = arrived.get(sender)) == null) {
                    context.requirePresent(member, CALL);
                    wait.pause();
                }
                if (values.size() == 1) {
                    arrived.remove(sender);
                }
                return values.remove();
            }
        }
    }
}
