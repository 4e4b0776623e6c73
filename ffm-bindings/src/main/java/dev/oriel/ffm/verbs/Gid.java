package dev.oriel.ffm.verbs;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** An entry of a port's GID table. Its halves are numbers, most significant byte first. */
public record Gid(int index, Type type, long subnetPrefix, long interfaceId) {
    public enum Type {
        INFINIBAND,
        ROCE_V1,
        ROCE_V2
    }

    public boolean isIpv4() {
        return subnetPrefix == 0 && interfaceId >>> 32 == 0xFFFF;
    }

    public boolean isLinkLocal() {
        return subnetPrefix >>> 54 == 0xFE80 >>> 6;
    }

    public byte[] bytes() {
        return ByteBuffer.allocate(16)
                .putLong(subnetPrefix)
                .putLong(interfaceId)
                .array();
    }

    /** On RoCE, this is an address of the port's network interface. */
    public InetAddress address() {
        try {
            return InetAddress.getByAddress(bytes());
        } catch (UnknownHostException impossible) {
            throw new AssertionError(impossible);
        }
    }

    @Override
    public String toString() {
        return address().getHostAddress()
                + switch (type) {
                    case INFINIBAND -> "";
                    case ROCE_V1 -> " (RoCE v1)";
                    case ROCE_V2 -> " (RoCE v2)";
                };
    }
}
