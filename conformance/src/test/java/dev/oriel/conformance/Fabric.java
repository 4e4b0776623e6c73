package dev.oriel.conformance;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** What joins the ranks of a job under test. */
public enum Fabric {
    SHM,
    TCP,
    /** The simulated NIC, or this host's device if {@code conformance.device} is {@code real}. */
    RDMA,
    /** Virtual hosts: shared memory and RDMA with three ranks, and TCP too with more. */
    MIXED;

    /** Returns the fabrics that {@code conformance.fabrics} names, or all. It suits {@code @MethodSource}. */
    public static List<Fabric> selected() {
        String names = System.getProperty("conformance.fabrics", "");
        if (names.isBlank()) {
            return List.of(values());
        }
        return Arrays.stream(names.split(","))
                .map(name -> valueOf(name.strip().toUpperCase(Locale.ROOT)))
                .toList();
    }

    /** Returns the selected fabrics that reach across processes, which the simulated NIC does not. */
    public static List<Fabric> selectedForProcesses() {
        return selected().stream()
                .filter(fabric -> fabric != RDMA || hasRealDevice())
                .toList();
    }

    public static List<Fabric> selectedForPairsOfProcesses() {
        return selectedForProcesses().stream().filter(fabric -> fabric.suits(2)).toList();
    }

    /** Returns whether RDMA runs on this host's device, and not on the simulated NIC. */
    public static boolean hasRealDevice() {
        String device = System.getProperty("conformance.device", "simulated");
        return switch (device) {
            case "real" -> true;
            case "simulated" -> false;
            default -> throw new IllegalArgumentException("conformance.device is real or simulated, not " + device);
        };
    }

    /** Returns whether a job of this size is an example of this fabric: two ranks cannot mix routes. */
    public boolean suits(int ranks) {
        return this != MIXED || ranks >= 3;
    }

    boolean usesRdma() {
        return this == RDMA || this == MIXED;
    }

    /** Returns the name of the setting that puts a job on this fabric. */
    String settingName() {
        return this == MIXED ? "virtual-hosts" : "transport";
    }

    String settingValue(int ranks) {
        if (this != MIXED) {
            return toString();
        }
        if (!suits(ranks)) {
            throw new IllegalArgumentException("a mixed job needs three ranks or more, not " + ranks);
        }
        return ranks == 3 ? "2,1" : ranks / 2 + "," + (ranks - 1) / 2 + ",1:tcp";
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
