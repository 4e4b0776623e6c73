package dev.oriel.rdma;

import dev.oriel.ffm.verbs.Device;
import dev.oriel.ffm.verbs.Gid;
import dev.oriel.ffm.verbs.Port;

/** A port, with the GID and the partition through which a rank would use it. */
record LocalPort(Device device, Port port, Gid gid, int partitionIndex) {
    @Override
    public String toString() {
        return device.name() + " port " + port.number();
    }
}
