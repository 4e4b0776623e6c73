package dev.oriel.wire;

import dev.oriel.ffm.linux.SharedMemory;

/**
 * An eager message is one MESSAGE. If its data does not fit in a fragment, the rest follows at once as DATA. A
 * rendezvous is a READY_TO_SEND, a CLEAR_TO_SEND once a receive has matched, and then either DATA, or a MESSAGE_RKEY
 * that the receiver answers with MESSAGE_READ when its NIC has read the data.
 */
public interface MessageRecords {
    interface Eager {
        Codec CODEC = new Codec(RecordType.MESSAGE);
        Codec.Field IS_COLLECTIVE = CODEC.addFlag();
        Codec.Field IS_FROM_HANDLER = CODEC.addFlag();
        Codec.Field TAG = CODEC.addInt();
        Codec.Field REST_BYTES = CODEC.addInt();
    }

    /** Hands back what eager messages have cost. */
    interface Credit {
        Codec CODEC = new Codec(RecordType.CREDIT);
        Codec.Field IS_COLLECTIVE = CODEC.addFlag();
        Codec.Field BYTES = CODEC.addInt();
    }

    /** A sender's request for a larger allowance, or the answer with how much larger it is. */
    interface Raise {
        Codec CODEC = new Codec(RecordType.RAISE);
        Codec.Field IS_COLLECTIVE = CODEC.addFlag();
        Codec.Field COUNTS_RENDEZVOUS = CODEC.addFlag();
        Codec.Field IS_ANSWER = CODEC.addFlag();
        Codec.Field AMOUNT = CODEC.addInt();
    }

    interface ReadyToSend {
        Codec CODEC = new Codec(RecordType.READY_TO_SEND);
        Codec.Field IS_COLLECTIVE = CODEC.addFlag();
        Codec.Field IS_FROM_HANDLER = CODEC.addFlag();
        Codec.Field TAG = CODEC.addInt();
        Codec.Field NUMBER = CODEC.addLong();
        Codec.Field BYTES = CODEC.addLong();

        /** If the message lies in shared memory, the data is its offset there and then the memory's handle. */
        int SHARED_SOURCE_BYTES = Long.BYTES + SharedMemory.Handle.BYTES;
    }

    interface ClearToSend {
        Codec CODEC = new Codec(RecordType.CLEAR_TO_SEND);
        Codec.Field RENDEZVOUS = CODEC.addLong();
        Codec.Field BYTES = CODEC.addLong();
        Codec.Field WANTS_RKEY = CODEC.addFlag();
        Codec.Field TAKES_ZERO_COPY = CODEC.addFlag();
        Codec.Field HAS_COPIED = CODEC.addFlag();
    }

    interface Chunk {
        Codec CODEC = new Codec(RecordType.DATA);
        Codec.Field RENDEZVOUS = CODEC.addLong();
        Codec.Field BYTES = CODEC.addLong();
        Codec.Field IS_ZERO_COPY = CODEC.addFlag();
        Codec.Field SOURCE_LOST = CODEC.addFlag();
        /** The record has no data, and confirms that the source was intact while the receiver copied it. */
        Codec.Field COPY_IS_GOOD = CODEC.addFlag();
    }

    interface MessageRkey {
        Codec CODEC = new Codec(RecordType.MESSAGE_RKEY);
        Codec.Field RENDEZVOUS = CODEC.addLong();
        Codec.Field ADDRESS = CODEC.addLong();
        Codec.Field RKEY = CODEC.addInt();
    }

    interface MessageRead {
        Codec.Field RENDEZVOUS = new Codec(RecordType.MESSAGE_READ).addLong();
    }
}
