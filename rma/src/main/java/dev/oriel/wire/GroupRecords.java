package dev.oriel.wire;

/** The records about ranks and groups. Those that are not here have no fields. */
public interface GroupRecords {
    /** Its data is the cause. */
    interface Death {
        Codec CODEC = new Codec(RecordType.DEATH);
        Codec.Field RANK = CODEC.addInt();
        Codec.Field WAS_SILENT = CODEC.addFlag();
    }

    interface LeavingRound {
        Codec.Field ROUND = new Codec(RecordType.LEAVING_ROUND).addInt();
    }

    /** A ballot on its way up the tree, or decided. Its data is the set of dead members. */
    interface Vote {
        Codec CODEC = new Codec(RecordType.BALLOT);
        Codec.Field AGREEMENT = CODEC.addLong();
        Codec.Field IS_DECISION = CODEC.addFlag();
        Codec.Field VOTE = CODEC.addFlag();
        Codec.Field ALL_SHRINK = CODEC.addFlag();
        Codec.Field LEAVER = CODEC.addInt();
        Codec.Field CONTEXT_ID = CODEC.addLong();
    }

    interface VoteWanted {
        Codec.Field AGREEMENT = new Codec(RecordType.BALLOT_WANTED).addLong();
    }

    /** Part of a letter between two checkers, or the receipt for a whole one. */
    interface Letter {
        Codec CODEC = new Codec(RecordType.CHECK);
        Codec.Field IS_LAST_PART = CODEC.addFlag();
        Codec.Field IS_RECEIPT = CODEC.addFlag();
    }
}
