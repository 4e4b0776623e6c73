package dev.oriel.wire;

/** The kinds of record. A type's ordinal is its code on the wire. */
public enum RecordType {
    // Between ranks, in no context.
    HEARTBEAT,
    ECHO,
    RELAY,
    UNREACHABLE,
    DEATH,
    TRANSPORT_NOTE,
    JOB_ENDED,

    // The life of a context.
    REVOKE,
    NOTIFY_ON_LEAVING,
    MEMBER_LEFT,
    SUBTREE_LEFT,
    REPORT_ON_LEAVING,
    ALL_LEFT,

    // From an origin to a window's target.
    OPERATION,
    WORD_RUN,
    WHOLE,
    SIGNAL,
    FLUSH,
    LOCK_REQUEST,
    UNLOCK,
    KEY_WANTED,
    KEY_RETURNED,
    // From a window's target to an origin.
    REPLY,
    FAULT,
    LOCK_ANSWER,
    KEY_LENT,
    KEY_RECALLED,
    // A fence, a post or a completion.
    COUNT,
    // Messages: an eager one; or an offer, its acceptance, and then the data or a key to read it by.
    MESSAGE,
    OFFER,
    ACCEPT,
    DATA,
    MESSAGE_KEY,
    MESSAGE_READ,
    CREDIT,
    RAISE,

    // Agreement.
    BALLOT,
    BALLOT_WANTED,

    // Between the ranks' checkers.
    CHECK;

    private static final RecordType[] BY_CODE = values();

    @SuppressWarnings("EnumOrdinal") // All ranks of a job run the same protocol version.
    int code() {
        return ordinal();
    }

    static boolean exists(int code) {
        return code >= 0 && code < BY_CODE.length;
    }

    static RecordType of(int code) {
        return BY_CODE[code];
    }
}
