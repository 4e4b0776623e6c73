package dev.oriel.wire;

/** The records about ranks and groups. Those that are not here have no fields. */
public interface GroupRecords {
    /** Its data is the cause. */
    interface Death {
        Codec CODEC = new Codec(RecordType.DEATH);
        Codec.Field RANK = CODEC.addInt();
        /** It was declared dead, and may still run. */
        Codec.Field MUST_END = CODEC.addFlag();
        /** The sender knows of it only from an agreement, and so has no cause. */
        Codec.Field IS_HEARSAY = CODEC.addFlag();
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

    /** Part of a letter between two checkers, or the receipt for a whole one. */
    interface Letter {
        Codec CODEC = new Codec(RecordType.CHECK);
        Codec.Field IS_LAST_PART = CODEC.addFlag();
        Codec.Field WANTS_ANSWER = CODEC.addFlag();
        Codec.Field IS_ANSWER = CODEC.addFlag();
    }
}
