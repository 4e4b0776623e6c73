package dev.oriel.launcher;

import dev.oriel.Settings;
import dev.oriel.rdma.RdmaReport;
import dev.oriel.runtime.Introspection;
import dev.oriel.settings.Setting;
import java.io.IOException;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "info", description = "Shows this host's RDMA devices, interfaces and limits, and every setting.")
final class InfoCommand implements Callable<Integer> {
    private static final List<String> LIMITS = List.of("Max locked memory", "Max open files");

    @Option(
            names = "-n",
            paramLabel = "N",
            description = "Shows which RDMA port each of so many ranks on this host would take.")
    private @Nullable Integer ranks;

    @Option(names = "--bind", description = "Supposes that each rank has its own share of the CPUs.")
    private boolean bind;

    @Override
    public Integer call() throws IOException {
        if (ranks != null && (ranks < 1 || ranks > Introspection.MAX_RANKS_PER_HOST)) {
            throw new IllegalArgumentException(
                    "-n is " + ranks + "; expected 1 to " + Introspection.MAX_RANKS_PER_HOST);
        }
        Settings settings = Settings.fromEnvironment();
        System.out.printf(
                "%s on Java %s (%s), %d CPUs%n",
                Main.Version.text(),
                Runtime.version(),
                System.getProperty("java.home"),
                Runtime.getRuntime().availableProcessors());
        section(
                "RDMA",
                RdmaReport.describe(
                        settings, this::cpusOfRanks, ranks == null ? OptionalInt.empty() : OptionalInt.of(ranks)));
        section("Interfaces", interfaces());
        section("Limits", limits());
        section("Settings", settings(settings));
        return 0;
    }

    private List<BitSet> cpusOfRanks(int count) {
        List<Integer> cpus = Cpus.allowedInTopologyOrder();
        return IntStream.range(0, count)
                .mapToObj(rank -> bind ? Cpus.shareOf(rank, count, cpus) : Cpus.shareOf(0, 1, cpus))
                .toList();
    }

    private static void section(String title, List<String> lines) {
        System.out.println("\n" + title);
        lines.forEach(line -> System.out.println("  " + line));
    }

    private static List<String> interfaces() throws SocketException {
        List<String> lines = new ArrayList<>();
        for (NetworkInterface each : Collections.list(NetworkInterface.getNetworkInterfaces())) {
            StringJoiner addresses = new StringJoiner(" ");
            for (InterfaceAddress address : each.getInterfaceAddresses()) {
                String withoutScope = address.getAddress().getHostAddress().replaceFirst("%.*", "");
                addresses.add(withoutScope + "/" + address.getNetworkPrefixLength());
            }
            lines.add(row(each.getName(), (each.isUp() ? "up" : "down") + ", MTU " + each.getMTU(), addresses));
        }
        return lines;
    }

    private static List<String> limits() throws IOException {
        List<String> lines = new ArrayList<>();
        for (String line : Files.readAllLines(Path.of("/proc/self/limits"))) {
            String[] nameSoftHardUnit = line.split(" {2,}", -1);
            if (LIMITS.contains(nameSoftHardUnit[0])) {
                String hard = "hard limit " + nameSoftHardUnit[2] + " (" + nameSoftHardUnit[3] + ")";
                lines.add(row(nameSoftHardUnit[0], nameSoftHardUnit[1], hard));
            }
        }
        return lines;
    }

    private static List<String> settings(Settings settings) {
        return Setting.ALL.stream()
                .map(Setting::name)
                .map(name -> row(name, settings.get(name), settings.sourceOf(name)))
                .toList();
    }

    private static String row(String name, String value, Object remark) {
        return "%-20s %-16s %s".formatted(name, value, remark);
    }
}
