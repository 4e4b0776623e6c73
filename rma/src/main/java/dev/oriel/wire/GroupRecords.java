package dev.oriel.wire;

/** The records about ranks and groups. A type that is not listed here has no fields. */
public interface GroupRecords {
    /** Its data is the cause. */
    interface Death {
        Codec CODEC = new Codec(RecordType.DEATH);
        Codec.Field RANK = CODEC.addInt();
        Codec.Field FATE = CODEC.addBits(2);
    }

    /** Its data is why a member gave up a collective call, or empty. */
    interface Revoke {
        /** The member whose departure was the cause, or a negative number. */
        Codec.Field LEAVER = new Codec(RecordType.REVOKE).addInt();
    }

    /** Goes through a witness to a rank whose link is in doubt. */
    interface Relay {
        Codec CODEC = new Codec(RecordType.RELAY);
        Codec.Field FROM = CODEC.addInt();
        Codec.Field TO = CODEC.addInt();
        /** Once the sender has given the link up: how many ranks it cannot reach. Until then, 0. */
        Codec.Field UNREACHED = CODEC.addInt();
    }

    /** A witness does not reach the rank either. */
    interface Unreachable {
        Codec.Field RANK = new Codec(RecordType.UNREACHABLE).addInt();
    }

    /** Its data is the sender's part of a small reduction so far. */
    interface BarrierStep {
        Codec CODEC = new Codec(RecordType.BARRIER_STEP);
        Codec.Field NUMBER = CODEC.addLong();
        Codec.Field SIGNATURE = CODEC.addLong();
        Codec.Field OUTCOME = CODEC.addInt();
    }

    /** Its data is the handle of the shared memory in which the receiver may store its later steps. */
    interface BarrierSlots {
        Codec.Field OFFSET = new Codec(RecordType.BARRIER_SLOTS).addLong();
    }

    /** A ballot on its way up the tree, or decided. Its data says who is dead and who has left. */
    interface Vote {
        Codec CODEC = new Codec(RecordType.BALLOT);
        Codec.Field AGREEMENT = CODEC.addLong();
        Codec.Field IS_DECISION = CODEC.addFlag();
        Codec.Field VOTE = CODEC.addFlag();
        Codec.Field ALL_SHRINK = CODEC.addFlag();

        Codec.Field CONTEXT_ID = CODEC.addLong();
    }

    interface VoteWanted {
        Codec.Field AGREEMENT = new Codec(RecordType.BALLOT_WANTED).addLong();
    }

    /** Part of a message between two checkers, or the receipt for a whole one. */
    interface ControlMessage {
        Codec CODEC = new Codec(RecordType.CHECK);
        Codec.Field IS_LAST_PART = CODEC.addFlag();
        Codec.Field WANTS_ANSWER = CODEC.addFlag();
        Codec.Field IS_ANSWER = CODEC.addFlag();
    }

    /** A step in the making of a communicator by its members alone. The key tells which one. */
    interface Subset {
        Codec CODEC = new Codec(RecordType.SUBSET);
        Codec.Field KEY = CODEC.addLong();
        Codec.Field VALUE = CODEC.addLong();
    }
}
