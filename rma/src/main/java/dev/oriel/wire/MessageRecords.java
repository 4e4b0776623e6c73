package dev.oriel.wire;

/** A message goes eagerly; or it is offered and accepted, and then its data follows, or a key to read it by. An offer's own data, if it has any, is a place in shared memory from which to copy it. */
public interface MessageRecords {
    interface Eager {
        Codec CODEC = new Codec(RecordType.MESSAGE);
        Codec.Field IS_COLLECTIVE = CODEC.addFlag();
        Codec.Field IS_FROM_HANDLER = CODEC.addFlag();
        Codec.Field TAG = CODEC.addInt();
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
        Codec.Field IS_OF_OFFERS = CODEC.addFlag();
        Codec.Field IS_ANSWER = CODEC.addFlag();
        Codec.Field AMOUNT = CODEC.addInt();
    }

    interface Offer {
        Codec CODEC = new Codec(RecordType.OFFER);
        Codec.Field IS_COLLECTIVE = CODEC.addFlag();
        Codec.Field IS_FROM_HANDLER = CODEC.addFlag();
        Codec.Field TAG = CODEC.addInt();
        Codec.Field NUMBER = CODEC.addLong();
        Codec.Field BYTES = CODEC.addLong();
    }

    interface Accept {
        Codec CODEC = new Codec(RecordType.ACCEPT);
        Codec.Field OFFER = CODEC.addLong();
        Codec.Field BYTES = CODEC.addLong();
        Codec.Field WANTS_KEY = CODEC.addFlag();
        Codec.Field TAKES_PAYLOADS = CODEC.addFlag();
        Codec.Field HAS_COPIED = CODEC.addFlag();
    }

    interface Chunk {
        Codec CODEC = new Codec(RecordType.DATA);
        Codec.Field OFFER = CODEC.addLong();
        Codec.Field BYTES = CODEC.addLong();
        Codec.Field AS_PAYLOAD = CODEC.addFlag();
        Codec.Field SOURCE_LOST = CODEC.addFlag();
        /** In place of data: the source was intact until the receiver had copied it. */
        Codec.Field COPY_IS_GOOD = CODEC.addFlag();
    }

    interface MessageKey {
        Codec CODEC = new Codec(RecordType.MESSAGE_KEY);
        Codec.Field OFFER = CODEC.addLong();
        Codec.Field ADDRESS = CODEC.addLong();
        Codec.Field KEY = CODEC.addInt();
    }

    interface MessageRead {
        Codec.Field OFFER = new Codec(RecordType.MESSAGE_READ).addLong();
    }
}
