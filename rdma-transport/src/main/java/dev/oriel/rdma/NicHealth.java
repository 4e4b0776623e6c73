package dev.oriel.rdma;

import static java.util.Objects.requireNonNull;

import dev.oriel.Settings;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.Nic;
import dev.oriel.ffm.verbs.NicEvent;
import dev.oriel.ffm.verbs.Port;
import dev.oriel.settings.Setting;
import dev.oriel.transport.LinkLoss;
import dev.oriel.transport.Receiver;
import org.jspecify.annotations.Nullable;

/** Tells a failure of this rank's own NIC or port from that of a link, for which a peer may be blamed. */
final class NicHealth {
    private static final System.Logger LOG = System.getLogger("dev.oriel.rdma");

    /** A request may still time out this long after an outage, since NICs wait up to four times the timeout. */
    private final long aftermathNanos;

    private final Nic nic;
    private final LocalPort local;
    private final LinkTable links;
    private @Nullable String failure;
    private boolean isReported;
    private boolean wasDown;
    private long lastOutageNanos;

    NicHealth(Adapter adapter, LinkTable links, Settings settings) {
        aftermathNanos = 5 * Setting.RDMA_TIMEOUT.in(settings).toNanos();
        nic = adapter.nic;
        local = adapter.port;
        this.links = links;
    }

    void takeEvents() {
        for (NicEvent event = nic.nextEvent(); event != null; event = nic.nextEvent()) {
            RdmaLink link = links.of(event.subject());
            switch (event.kind()) {
                case NIC_FAILED -> fail(event.description());
                case QUEUE_PAIR_FAILED -> {
                    if (link != null) {
                        link.fail(event.description());
                    }
                }
                case QUEUE_PAIR_DRAINED -> {
                    if (link != null) {
                        links.onDrained(link);
                    }
                }
                case PORT_DOWN, PORT_UP, PORT_CHANGED -> onPortEvent(event);
                case OTHER -> {}
            }
        }
    }

    /** Links outlive a short outage by retrying, and fail by themselves in a long one. */
    private void onPortEvent(NicEvent event) {
        if (event.subject() == local.port().number()) {
            if (event.kind() != NicEvent.Kind.PORT_CHANGED) {
                wasDown = true;
                lastOutageNanos = System.nanoTime();
            }
            LOG.log(System.Logger.Level.WARNING, "{0} reports: {1}", local, event.description());
        }
    }

    /** Looks for a cause on this side after a link has broken. A NIC's event may come after the failed completions. */
    void examine() {
        takeEvents();
        if (failure != null) {
            return;
        }
        try {
            Port now = nic.queryPort(local.port().number());
            if (!now.isActive()) {
                fail("the port is in state " + now.state());
            } else if (now.lid() != local.port().lid() || !now.gids().contains(local.gid())) {
                fail("the port's address has changed");
            } else if (wasDown && System.nanoTime() - lastOutageNanos < aftermathNanos) {
                fail("the port was down for too long");
            }
        } catch (Errno e) {
            if (!e.isOutOfDescriptors() && e.code() != Errno.ENOMEM) {
                fail(e.getMessage());
            }
        }
    }

    /** Only the first failure is a cause. */
    void fail(@Nullable String cause) {
        if (failure == null) {
            failure = "%s has failed (%s)".formatted(local, cause);
        }
    }

    boolean hasFailed() {
        return failure != null;
    }

    boolean hasNews() {
        return failure != null && !isReported;
    }

    void report(Receiver receiver, int ownRank) {
        isReported = true;
        receiver.onLinkLost(ownRank, LinkLoss.NIC_ERROR, requireNonNull(failure));
    }
}
