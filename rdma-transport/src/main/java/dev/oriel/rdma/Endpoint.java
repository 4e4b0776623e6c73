package dev.oriel.rdma;

import dev.oriel.Settings;
import dev.oriel.ffm.verbs.Gid;
import dev.oriel.ffm.verbs.Port;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.settings.Setting;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/** What one end of a connection tells the other. */
record Endpoint(
        int queuePair,
        int firstPacket,
        int lid,
        Gid gid,
        boolean needsGlobalRoute,
        int partitionKey,
        int mtu,
        int readsInFlight,
        int maxMessageBytes,
        boolean hasRelaxedOrdering,
        boolean hasOnlyRelaxedRkeys,
        long probeAddress,
        int probeKey,
        long probeSeed) {

    /** Well within the 31 bits of a request's length. */
    private static final int LARGEST_MESSAGE_BYTES = 1 << 30;

    private static final int MAX_READS_IN_FLIGHT = 128;
    private static final long ACK_TIMEOUT_UNIT_NANOS = 4096;
    private static final int LONGEST_ACK_TIMEOUT = 31;
    private static final List<Gid.Type> GID_TYPES = List.of(Gid.Type.values());

    static Endpoint of(LocalPort local, MemoryRegions regions, ProbeRegion probe, QueuePair pair) {
        Port port = local.port();
        return new Endpoint(
                pair.number(),
                // Random, so that a stray packet of an earlier queue pair with this number is not taken.
                ThreadLocalRandom.current().nextInt(1 << 24),
                port.lid(),
                local.gid(),
                port.isEthernet() || port.needsGlobalRoute(),
                local.partitionKey(),
                local.mtu(),
                Math.min(local.device().maxReadsInFlight(), MAX_READS_IN_FLIGHT),
                maxMessageBytes(local),
                regions.hasRelaxedOrdering(),
                regions.hasOnlyRelaxedRkeys(),
                probe.address(),
                probe.rkey(),
                probe.seed());
    }

    static int maxMessageBytes(LocalPort local) {
        return (int) Math.min(local.port().maxMessageBytes(), LARGEST_MESSAGE_BYTES);
    }

    static Endpoint read(ByteBuffer in) {
        return new Endpoint(
                in.getInt(),
                in.getInt(),
                in.getInt(),
                new Gid(in.getInt(), GID_TYPES.get(in.get()), in.getLong(), in.getLong()),
                in.get() != 0,
                in.getInt(),
                in.getInt(),
                in.getInt(),
                in.getInt(),
                in.get() != 0,
                in.get() != 0,
                in.getLong(),
                in.getInt(),
                in.getLong());
    }

    byte[] toBytes() {
        ByteBuffer out = ByteBuffer.allocate(128)
                .putInt(queuePair)
                .putInt(firstPacket)
                .putInt(lid)
                .putInt(gid.index())
                .put((byte) GID_TYPES.indexOf(gid.type()))
                .put(gid.bytes())
                .put((byte) (needsGlobalRoute ? 1 : 0))
                .putInt(partitionKey)
                .putInt(mtu)
                .putInt(readsInFlight)
                .putInt(maxMessageBytes)
                .put((byte) (hasRelaxedOrdering ? 1 : 0))
                .put((byte) (hasOnlyRelaxedRkeys ? 1 : 0))
                .putLong(probeAddress)
                .putInt(probeKey)
                .putLong(probeSeed);
        return Arrays.copyOf(out.array(), out.position());
    }

    /** Says why the two cannot connect, with the cure, if that is plain without an attempt. */
    Optional<String> mismatchWith(Endpoint peer) {
        if (gid.type() != peer.gid.type() || gid.isIpv4() != peer.gid.isIpv4()) {
            return Optional.of(
                    "the addresses are of different kinds; choose alike with rdma-device and rdma-gid-index");
        }
        if (gid.type() == Gid.Type.INFINIBAND && gid.subnetPrefix() != peer.gid.subnetPrefix()) {
            return Optional.of(
                    "they are in different InfiniBand subnets, and Oriel uses no router; choose with rdma-device");
        }
        // Two limited members of a partition cannot talk to each other.
        if ((partitionKey | LocalPort.FULL_MEMBER) != (peer.partitionKey | LocalPort.FULL_MEMBER)
                || ((partitionKey | peer.partitionKey) & LocalPort.FULL_MEMBER) == 0) {
            return Optional.of("the P_Keys 0x%04x and 0x%04x do not match; choose with rdma-pkey-index"
                    .formatted(partitionKey, peer.partitionKey));
        }
        return Optional.empty();
    }

    QueuePair.Path pathTo(Endpoint peer, LocalPort local, Settings settings) {
        long ackTimeoutUnits = Math.ceilDiv(Setting.RDMA_TIMEOUT.in(settings).toNanos(), ACK_TIMEOUT_UNIT_NANOS);
        return new QueuePair.Path(
                peer.queuePair,
                peer.lid,
                peer.gid,
                needsGlobalRoute || peer.needsGlobalRoute,
                gid.index(),
                Math.min(mtu, peer.mtu),
                Setting.RDMA_SERVICE_LEVEL.in(settings),
                local.trafficClass(),
                firstPacket,
                peer.firstPacket,
                Math.min(readsInFlight, peer.readsInFlight),
                Math.min(Long.SIZE - Long.numberOfLeadingZeros(ackTimeoutUnits - 1), LONGEST_ACK_TIMEOUT),
                Setting.RDMA_RETRIES.in(settings));
    }

    @Override
    public String toString() {
        return gid.type() == Gid.Type.INFINIBAND ? "LID " + lid : "GID " + gid;
    }
}
