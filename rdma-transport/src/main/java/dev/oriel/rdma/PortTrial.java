package dev.oriel.rdma;

import static java.util.Objects.requireNonNull;

import dev.oriel.OrielException;
import dev.oriel.Route;
import dev.oriel.Settings;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.verbs.Completions;
import dev.oriel.ffm.verbs.Gid;
import dev.oriel.ffm.verbs.Nic;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.ffm.verbs.Verbs;
import dev.oriel.ffm.verbs.WorkRequests;
import dev.oriel.settings.Setting;
import java.lang.foreign.Arena;
import java.math.BigInteger;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether two ports of this host are on one fabric, by reading through one from the other.
 *
 * <p>That cannot work between RoCE ports of one IP subnet. Unless {@code accept_local} is set, Linux drops a packet
 * that comes from one of its own addresses, so neither port answers the other's ARP request. Their addresses already
 * say that they are on one network, so they are tried only if the ranks of this host must use them among themselves.
 */
record PortTrial(Verbs verbs, HostFiles files, Settings settings) {
    /** The ports are at most a few switches apart, so a short timeout is enough. */
    private static final String TIMEOUT = "50ms";

    private static final long PATIENCE_NANOS = 2_000_000_000L;

    /** Returns why the two ports cannot connect, or nothing if they can. */
    Optional<String> obstacleBetween(LocalPort from, LocalPort to) {
        boolean localRanksUseNics = Setting.TRANSPORT.in(settings).equals(Optional.of(Route.RDMA))
                || !Setting.VIRTUAL_HOSTS.in(settings).isEmpty();
        if (!localRanksUseNics && areInOneSubnet(from.gid(), to.gid())) {
            return Optional.empty();
        }
        try (Arena arena = Arena.ofConfined();
                End reader = new End(from);
                End target = new End(to)) {
            Endpoint own = reader.prepare(arena);
            Endpoint peer = target.prepare(arena);
            Optional<String> mismatch = own.mismatchWith(peer);
            if (mismatch.isPresent()) {
                return mismatch;
            }
            Settings hasty = settings.with(Setting.RDMA_TIMEOUT.name(), TIMEOUT).with(Setting.RDMA_RETRIES.name(), "6");
            requireNonNull(reader.pair).connect(own.pathTo(peer, from, hasty));
            requireNonNull(target.pair).connect(peer.pathTo(own, to, hasty));
            return reader.read(peer, arena);
        } catch (Errno | OrielException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    private static boolean areInOneSubnet(Gid first, Gid second) {
        // Every network has the same link-local prefix.
        if (first.type() == Gid.Type.INFINIBAND || first.isLinkLocal()) {
            return false;
        }
        try {
            return NetworkInterface.networkInterfaces()
                    .flatMap(each -> each.getInterfaceAddresses().stream())
                    .anyMatch(subnet -> holds(subnet, first) && holds(subnet, second));
        } catch (SocketException unknown) {
            return false;
        }
    }

    private static boolean holds(InterfaceAddress subnet, Gid gid) {
        byte[] own = subnet.getAddress().getAddress();
        byte[] other = gid.address().getAddress();
        int differingBits = new BigInteger(1, own).xor(new BigInteger(1, other)).bitLength();
        return own.length == other.length && differingBits <= own.length * Byte.SIZE - subnet.getNetworkPrefixLength();
    }

    private final class End implements AutoCloseable {
        private final LocalPort port;
        private final Nic nic;
        private final MemoryRegions regions;
        private @Nullable ProbeRegion probe;
        private @Nullable QueuePair pair;

        End(LocalPort port) {
            this.port = port;
            nic = verbs.open(port.device().name(), 3, 1);
            regions = new MemoryRegions(
                    nic, new MemlockLimit(port, verbs.lockableBytes()), KeyOrdering.of(settings, files));
        }

        Endpoint prepare(Arena arena) {
            probe = new ProbeRegion(regions, arena);
            pair = nic.createQueuePair(port.port().number(), port.partitionIndex(), 1, 1, 0);
            return Endpoint.of(port, regions, probe, pair);
        }

        Optional<String> read(Endpoint peer, Arena arena) {
            WorkRequests requests = new WorkRequests(arena);
            requireNonNull(probe).describeDiscardedRead(requests, peer);
            requests.end(1, WorkRequests.SIGNALLED);
            requireNonNull(pair).post(requests);
            Completions completions = new Completions(arena);
            for (long start = System.nanoTime();
                    nic.poll(completions) == 0;
                    LockSupport.parkNanos(RdmaTransport.PAUSE_NANOS)) {
                if (System.nanoTime() - start > PATIENCE_NANOS) {
                    return Optional.of("a read got no answer");
                }
            }
            return completions.isSuccess(0) ? Optional.empty() : Optional.of(nic.describeStatus(completions.status(0)));
        }

        @Override
        public void close() {
            if (pair != null) {
                pair.destroy();
            }
            regions.close();
            nic.close();
        }
    }
}
