package dev.oriel.rdma;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What sysfs and procfs say of a host's NICs, and verbs does not. A file that is missing counts as empty. */
record HostFiles(Path root) {
    static final HostFiles OF_THIS_HOST = new HostFiles(Path.of("/"));

    private static final Pattern RATE = Pattern.compile("(\\d{1,9}(?:\\.\\d+)?) Gb/sec.*");
    private static final Pattern TRAFFIC_CLASS = Pattern.compile("Global tclass=(\\d{1,3})");

    /** Returns 0 if the rate is not known. */
    double gigabitsPerSecond(String device, int port) {
        Matcher rate = RATE.matcher(firstLine(device, "ports/" + port + "/rate"));
        return rate.matches() ? Double.parseDouble(rate.group(1)) : 0;
    }

    /** The processors on the NIC's side of the host; none if that is not known. */
    BitSet nearCpus(String device) {
        String[] words = firstLine(device, "device/local_cpus").split(",", -1);
        BitSet cpus = new BitSet();
        for (int i = 0; i < words.length && words[words.length - 1 - i].matches("\\p{XDigit}{1,8}"); i++) {
            int first = i * Integer.SIZE;
            BitSet.valueOf(new long[] {Long.parseLong(words[words.length - 1 - i], 16)}).stream()
                    .forEach(bit -> cpus.set(first + bit));
        }
        return cpus;
    }

    /** The class that the site has set for all of a port's traffic. Only NVIDIA's own driver has this file. */
    OptionalInt trafficClass(String device, int port) {
        Matcher found = TRAFFIC_CLASS.matcher(firstLine(device, "tc/" + port + "/traffic_class"));
        return found.matches() ? OptionalInt.of(Integer.parseInt(found.group(1))) : OptionalInt.empty();
    }

    String firmware(String device) {
        return firstLine(device, "fw_ver");
    }

    String model(String device) {
        return (firstLine(device, "hca_type") + " " + firstLine(device, "board_id")).strip();
    }

    /** The devices with an active port that have no node in /dev, as in a container. libibverbs does not list them. */
    List<String> devicesWithoutNode() {
        if (namesIn(root.resolve("dev/infiniband")).anyMatch(name -> name.startsWith("uverbs"))) {
            return List.of();
        }
        return namesIn(folderOf(""))
                .filter(device -> namesIn(folderOf(device).resolve("ports"))
                        .anyMatch(port ->
                                firstLine(device, "ports/" + port + "/state").endsWith(" ACTIVE")))
                .toList();
    }

    boolean hasEpycProcessor() {
        try (Stream<String> lines = Files.lines(root.resolve("proc/cpuinfo"), ISO_8859_1)) {
            return lines.takeWhile(line -> !line.isEmpty())
                    .anyMatch(line -> line.startsWith("model name") && line.contains("EPYC"));
        } catch (IOException | UncheckedIOException hidden) {
            return false;
        }
    }

    private Path folderOf(String device) {
        return root.resolve("sys/class/infiniband").resolve(device);
    }

    private String firstLine(String device, String file) {
        try {
            return Files.readAllLines(folderOf(device).resolve(file), ISO_8859_1).stream()
                    .findFirst()
                    .orElse("")
                    .strip();
        } catch (IOException notOffered) {
            return "";
        }
    }

    private static Stream<String> namesIn(Path folder) {
        return Stream.ofNullable(folder.toFile().list()).flatMap(Arrays::stream).sorted();
    }
}
