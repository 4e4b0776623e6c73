package dev.oriel.rdma;

import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.ffm.libc.Errno;

/** Explains why a NIC refused something. Queues and registered memory alike count against RLIMIT_MEMLOCK. */
record MemlockLimit(LocalPort port, long lockableBytes) {
    static final String CURE = "raise it with 'ulimit -l unlimited', or with memlock in /etc/security/limits.conf"
            + " (LimitMEMLOCK for a systemd service such as slurmd)";

    private static final int EPERM = 1;

    /** The kernel answers EPERM where the limit is 0. */
    static boolean isShortage(Errno error) {
        return error.code() == Errno.ENOMEM || error.code() == EPERM;
    }

    static String size(long bytes) {
        return bytes >= 1 << 20 ? Math.ceilDiv(bytes, 1 << 20) + " MiB" : Math.ceilDiv(bytes, 1 << 10) + " KiB";
    }

    OrielException explain(String action, Errno error) {
        String failure = "%s cannot %s (%s)".formatted(port, action, error.getMessage());
        if (error.isOutOfDescriptors()) {
            return new OutOfResourcesException(failure + "; raise RLIMIT_NOFILE with 'ulimit -n'", error);
        }
        if (!isShortage(error)) {
            return new OrielException(failure, error);
        }
        return new OutOfResourcesException(
                lockableBytes == Long.MAX_VALUE
                        ? failure + "; RLIMIT_MEMLOCK is unlimited, so the host or the NIC is out of memory"
                        : "%s: RLIMIT_MEMLOCK is %s; %s".formatted(failure, size(lockableBytes), CURE),
                error);
    }
}
