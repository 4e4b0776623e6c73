package dev.oriel.verify;

/** The guarantees that are checked. */
enum Rule {
    PUT("puts of every size arrive whole", Kind.DATA),
    GET("gets of every size arrive whole", Kind.DATA),
    MESSAGE("messages of every size arrive whole", Kind.DATA),
    FLUSHED_PUT("a flushed put is in memory", Kind.ORDER),
    FLUSHED_ATOMIC("a flushed atomic is in memory", Kind.ORDER),
    SIGNAL("a signal comes after its data", Kind.ORDER),
    EPOCH("a fence or an exchange ends after its data", Kind.ORDER),
    READ_AFTER_WRITE("an RDMA read comes after a write", Kind.ORDER),
    SEND_AFTER_WRITE("an RDMA send comes after a write", Kind.ORDER),
    ATOMIC_AFTER_WRITE("an RDMA atomic comes after a write", Kind.ORDER),
    ATOMICS("contended atomics lose no update", Kind.ATOMICS),
    LOCKS("locks exclude each other", Kind.ATOMICS);

    private enum Kind {
        DATA("check the error counters of the ports, and the cables and memory of the hosts"),
        ORDER("try ORIEL_RDMA_RELAXED_ORDERING=off, a service level without adaptive routing, and newer firmware"),
        ATOMICS("try newer firmware");

        final String cureOnRdma;

        Kind(String cureOnRdma) {
            this.cureOnRdma = cureOnRdma;
        }
    }

    final String statement;
    private final Kind kind;

    Rule(String statement, Kind kind) {
        this.statement = statement;
        this.kind = kind;
    }

    String cure(boolean onRdma) {
        return onRdma
                ? kind.cureOnRdma + ". Until then use ORIEL_TRANSPORT=tcp"
                : "test the memory of the hosts. If that is sound the fault is Oriel's: report it with this output";
    }
}
