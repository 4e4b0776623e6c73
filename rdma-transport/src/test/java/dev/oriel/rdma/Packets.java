package dev.oriel.rdma;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Assertion;
import dev.oriel.Communicator;
import dev.oriel.Window;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntConsumer;
import java.util.stream.Stream;

/** Counts what each kind of step puts on the wire, by the counters of this host's Soft-RoCE devices. For two ranks. */
final class Packets {
    private static final int STEPS = 400;

    /** What the barriers around a count, and a credit now and then, add to each step. */
    private static final double SLACK = 0.5;

    private final Communicator world;
    private boolean missed;

    private Packets(Communicator world) {
        this.world = world;
    }

    static void print(Communicator world) throws IOException {
        Packets table = new Packets(world);
        table.say("%-44s %8s %9s %7s%n", "Step", "Packets", "Receives", "Target");
        try (Window window = world.allocate(Long.BYTES)) {
            table.countAll(window, 1 - world.rank());
        }
        table.say(table.missed ? "A target is missed%n" : "All targets are met%n");
    }

    private void countAll(Window window, int peer) throws IOException {
        try (var _ = window.lockAll(Assertion.NO_CHECK)) {
            count("Put, flush", 4, false, step -> {
                window.put(peer, 0, JAVA_LONG, step);
                window.flush(peer);
            });
            MemorySegment word = MemorySegment.ofArray(new long[1]);
            count("Both ranks put and signal", 4, true, step -> {
                window.putAndSignal(peer, 0, word, 0);
                window.awaitSignal(0, step + 1);
            });
        }
        count("Lock exclusively, put, unlock", 8, false, step -> {
            try (var _ = window.lockExclusive(peer)) {
                window.put(peer, 0, JAVA_LONG, step);
            }
        });
        count("Both ranks post, start, put, complete, wait", 12, true, step -> {
            try (var _ = window.exchange(peer)) {
                window.put(peer, 0, JAVA_LONG, step);
            }
        });
        window.fence();
        count("Both ranks put, fence", 8, true, step -> {
            window.put(peer, 0, JAVA_LONG, step);
            window.fence();
        });
    }

    /** A step that one rank takes alone must cost the other no receive. */
    private void count(String name, int target, boolean both, IntConsumer step) throws IOException {
        world.barrier();
        long packetsBefore = total("sent_pkts");
        long receivesBefore = total("rdma_recvs");
        world.barrier();
        for (int i = 0; i < STEPS && (both || world.rank() == 0); i++) {
            step.accept(i);
        }
        world.barrier();
        double packets = (double) (total("sent_pkts") - packetsBefore) / STEPS;
        double receives = (double) (total("rdma_recvs") - receivesBefore) / STEPS;
        missed |= packets == 0 || packets > target + SLACK || (!both && receives > SLACK);
        say("%-44s %8.1f %9.1f %7d%n", name, packets, receives, target);
    }

    private void say(String format, Object... values) {
        if (world.rank() == 0) {
            System.out.printf(format, values);
        }
    }

    private static long total(String counter) throws IOException {
        long total = 0;
        try (Stream<Path> devices = Files.list(Path.of("/sys/class/infiniband"))) {
            for (Path device : devices.toList()) {
                total += Long.parseLong(Files.readString(device.resolve("ports/1/hw_counters/" + counter))
                        .strip());
            }
        }
        return total;
    }
}
