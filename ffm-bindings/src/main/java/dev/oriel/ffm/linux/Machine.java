package dev.oriel.ffm.linux;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * Where a rank runs.
 *
 * @param kernel differs between machines, and between boots
 * @param network differs between the network namespaces of one kernel
 * @param container differs between its user and PID namespaces, which hide processes' descriptors from each other
 * @param cpus the processors that the rank may use
 */
public record Machine(String name, String kernel, String network, String container, BitSet cpus) {
    public static Machine current() throws IOException {
        String mask = Files.readAllLines(Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1).stream()
                .filter(line -> line.startsWith("Cpus_allowed:"))
                .map(line -> line.substring(line.indexOf(':') + 1).strip().replace(",", ""))
                .findFirst()
                .orElseThrow();
        BigInteger bits = new BigInteger(mask, 16);
        BitSet cpus = new BitSet();
        IntStream.range(0, bits.bitLength()).filter(bits::testBit).forEach(cpus::set);
        return new Machine(
                Files.readAllLines(Path.of("/proc/sys/kernel/hostname")).getFirst(),
                Files.readAllLines(Path.of("/proc/sys/kernel/random/boot_id")).getFirst(),
                namespace("net"),
                namespace("user") + namespace("pid"),
                cpus);
    }

    public boolean sharesLoopbackWith(Machine other) {
        return kernel.equals(other.kernel) && network.equals(other.network);
    }

    /** A kernel may be built without some kinds. */
    private static String namespace(String kind) throws IOException {
        Path link = Path.of("/proc/self/ns", kind);
        return Files.isSymbolicLink(link) ? Files.readSymbolicLink(link).toString() : "";
    }
}
