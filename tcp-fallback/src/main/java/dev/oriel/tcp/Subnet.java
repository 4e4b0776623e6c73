package dev.oriel.tcp;

import java.net.InetAddress;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An address, and how many of its leading bits name its network. */
record Subnet(InetAddress address, int prefixBits) {
    /** Returns null for text that is not an address with an optional prefix length, such as an interface's name. */
    static @Nullable Subnet parse(String text) {
        String[] parts = text.split("/", 2);
        try {
            InetAddress address = InetAddress.ofLiteral(parts[0].strip());
            int allBits = address.getAddress().length * Byte.SIZE;
            int bits = parts.length == 1 ? allBits : Integer.parseInt(parts[1].strip());
            return bits >= 0 && bits <= allBits ? new Subnet(address, bits) : null;
        } catch (IllegalArgumentException notAnAddress) {
            return null;
        }
    }

    boolean contains(InetAddress other) {
        byte[] ours = address.getAddress();
        byte[] theirs = other.getAddress();
        return ours.length == theirs.length
                && IntStream.range(0, prefixBits)
                        .allMatch(bit ->
                                ((ours[bit / Byte.SIZE] ^ theirs[bit / Byte.SIZE]) & (0x80 >> (bit % Byte.SIZE))) == 0);
    }
}
