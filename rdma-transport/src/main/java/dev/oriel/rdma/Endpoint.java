package dev.oriel.rdma;

import dev.oriel.Settings;
import dev.oriel.ffm.verbs.Gid;
import dev.oriel.ffm.verbs.Port;
import dev.oriel.ffm.verbs.QueuePair;
import dev.oriel.settings.Setting;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** What one end of a connection tells the other. */
record Endpoint(
        int queuePair,
        int firstPacket,
        int lid,
        Gid gid,
        boolean needsGlobalRoute,
        int mtu,
        int readsInFlight,
        int maxMessageBytes,
        long probeAddress,
        int probeKey,
        long probeValue) {

    /** Well within the 31 bits of a request's length. */
    private static final int LARGEST_MESSAGE_BYTES = 1 << 30;

    private static final int MAX_READS_IN_FLIGHT = 128;
    private static final List<Gid.Type> GID_TYPES = List.of(Gid.Type.values());

    static Endpoint of(Adapter adapter, QueuePair pair) {
        Port port = adapter.port.port();
        return new Endpoint(
                pair.number(),
                // Random, so that a stray packet of an earlier queue pair with this number is not taken.
                ThreadLocalRandom.current().nextInt(1 << 24),
                port.lid(),
                adapter.port.gid(),
                port.isEthernet() || port.needsGlobalRoute(),
                port.mtu(),
                Math.min(adapter.port.device().maxReadsInFlight(), MAX_READS_IN_FLIGHT),
                maxMessageBytes(adapter.port),
                adapter.probe.address(),
                adapter.probe.remoteKey(),
                adapter.probe.value());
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
                .putInt(mtu)
                .putInt(readsInFlight)
                .putInt(maxMessageBytes)
                .putLong(probeAddress)
                .putInt(probeKey)
                .putLong(probeValue);
        return Arrays.copyOf(out.array(), out.position());
    }

    boolean speaksSameProtocolAs(Endpoint peer) {
        return gid.type() == peer.gid.type() && gid.isIpv4() == peer.gid.isIpv4();
    }

    QueuePair.Path pathTo(Endpoint peer, Settings settings) {
        return new QueuePair.Path(
                peer.queuePair,
                peer.lid,
                peer.gid,
                needsGlobalRoute || peer.needsGlobalRoute || gid.subnetPrefix() != peer.gid.subnetPrefix(),
                gid.index(),
                Math.min(mtu, peer.mtu),
                Setting.RDMA_SERVICE_LEVEL.in(settings),
                Setting.RDMA_TRAFFIC_CLASS.in(settings),
                firstPacket,
                peer.firstPacket,
                Math.min(readsInFlight, peer.readsInFlight));
    }

    @Override
    public String toString() {
        return gid.type() == Gid.Type.INFINIBAND ? "LID " + lid : "GID " + gid;
    }
}
