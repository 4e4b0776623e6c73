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
    RKEY_REQUEST,
    RKEY_RELEASE,
    // From a window's target to an origin.
    REPLY,
    FAULT,
    LOCK_ANSWER,
    RKEY_GRANT,
    RKEY_RECALL,
    // A post or a completion.
    COUNT,

    // The barrier of a collective or a fence.
    BARRIER_STEP,
    BARRIER_SLOTS,
    // Messages. MessageRecords gives their order.
    MESSAGE,
    READY_TO_SEND,
    CLEAR_TO_SEND,
    DATA,
    MESSAGE_RKEY,
    MESSAGE_READ,
    CREDIT,
    RAISE,

    // The making of a communicator by its members alone.
    SUBSET,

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
