package dev.oriel.ffm.verbs;

import java.util.List;

/** A host's verbs devices. */
public interface Verbs {
    /** Empty on a host without a NIC or without libibverbs. */
    List<String> deviceNames();

    Device describe(String name);

    /** Opens a device, with one completion queue and one shared receive queue of at least these sizes. */
    Nic open(String name, int completions, int receives);

    /** RLIMIT_MEMLOCK, or {@link Long#MAX_VALUE} if there is no limit. */
    long lockableBytes();
}
