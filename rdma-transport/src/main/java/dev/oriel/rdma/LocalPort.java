package dev.oriel.rdma;

import dev.oriel.ffm.verbs.Device;
import dev.oriel.ffm.verbs.Gid;
import dev.oriel.ffm.verbs.Port;
import java.util.BitSet;

/**
 * A port, as a rank would use it.
 *
 * @param mtu the port's or the setting's, whichever is smaller, as an {@code enum ibv_mtu}
 * @param gigabitsPerSecond 0 if it is not known
 * @param nearCpus empty if they are not known
 */
record LocalPort(
        Device device,
        Port port,
        Gid gid,
        int partitionIndex,
        int mtu,
        int trafficClass,
        double gigabitsPerSecond,
        BitSet nearCpus) {
    static final int FULL_MEMBER = 0x8000;

    /** RoCE is always in the default partition. */
    int partitionKey() {
        return port.isEthernet() ? 0xFFFF : port.partitionKeys().get(partitionIndex);
    }

    int mtuBytes() {
        return 128 << mtu;
    }

    /** Without a routable address, an Ethernet port has most likely not been set up. */
    boolean isConfigured() {
        return !port.isEthernet() || !gid.isLinkLocal();
    }

    /** How many of these processors are on the NIC's side of the host. */
    long countNear(BitSet cpus) {
        return nearCpus.isEmpty()
                ? cpus.cardinality()
                : cpus.stream().filter(nearCpus::get).count();
    }

    @Override
    public String toString() {
        return device.name() + " port " + port.number();
    }
}
