package dev.oriel.conformance.failure;

import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.assertSameBytes;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.pattern;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.everyone;
import static dev.oriel.conformance.Ranks.others;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.Route;
import dev.oriel.Settings;
import dev.oriel.Window;
import dev.oriel.conformance.Fabric;
import dev.oriel.conformance.Launch;
import dev.oriel.conformance.RankProgram;
import dev.oriel.conformance.Scale;
import dev.oriel.runtime.LocalJob;
import dev.oriel.shm.ShmProvider;
import dev.oriel.tcp.TcpProvider;
import dev.oriel.transport.Link;
import dev.oriel.transport.Receiver;
import dev.oriel.transport.Transport;
import dev.oriel.transport.TransportContext;
import dev.oriel.transport.TransportProvider;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Connections to a rank's port from outside its job. All of them stay on loopback. */
@Tag(Scale.FULL_SPEED_ONLY)
class StrangerTest {
    @Tag("slow")
    @Test
    void aThousandIdleOrGarbageConnectionsDoNotStopTheJob() throws IOException {
        Launch.on(Fabric.TCP, 6).run(Besieged.class);
    }

    /** Rank 0 holds the connections to the port of rank 3, to which it has no link yet. */
    record Besieged() implements RankProgram {
        @Override
        public void run(Communicator world) throws IOException {
            MemorySegment port = longs(ownPort());
            List<Socket> strangers = new ArrayList<>();
            try (Window window = world.allocate(8)) {
                world.broadcast(3, port);
                for (int i = 0; world.rank() == 0 && i < 1000; i++) {
                    strangers.add(new Socket(InetAddress.getLoopbackAddress(), (int) port.get(JAVA_LONG, 0)));
                    misbehave(strangers.getLast(), i);
                }
                window.fence();
                for (int rank : everyone(world)) {
                    window.accumulate(rank, 0, JAVA_LONG, 1, Op.SUM);
                }
                window.fence();
                assertLongs(window.local(), world.size());
                assertArrayEquals(new int[0], world.acknowledgeFailures());
            } finally {
                for (Socket stranger : strangers) {
                    stranger.close();
                }
            }
        }

        private static void misbehave(Socket stranger, int number) throws IOException {
            try {
                switch (number % 5) {
                    case 0 ->
                        stranger.getOutputStream()
                                .write(pattern(number, number + 1L).toArray(JAVA_BYTE));
                    case 1 -> stranger.getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8));
                    case 2 -> stranger.close();
                    default -> stranger.setTcpNoDelay(true);
                }
            } catch (SocketException hungUp) {
                stranger.close();
            }
        }

        /** Finds the one socket that this process listens on, and checks that only this host can reach it. */
        private static int ownPort() throws IOException {
            Set<String> sockets = new HashSet<>();
            try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
                for (Path descriptor : descriptors.toList()) {
                    try {
                        sockets.add(Files.readSymbolicLink(descriptor).toString());
                    } catch (NoSuchFileException closedSinceListed) {
                        // The listener stays open, so it was another.
                    }
                }
            }
            List<String> addresses = new ArrayList<>();
            for (Path table : Stream.of("tcp", "tcp6")
                    .map(Path.of("/proc/self/net")::resolve)
                    .filter(Files::exists)
                    .toList()) {
                for (String line : Files.readAllLines(table)) {
                    String[] columns = line.strip().split("\\s+", -1);
                    if (columns[3].equals("0A") && sockets.contains("socket:[" + columns[9] + "]")) {
                        addresses.add(columns[1]);
                    }
                }
            }
            assertEquals(1, addresses.size(), addresses::toString);
            assertTrue(addresses.getFirst().matches(".*0100007F:.*|0{24}01000000:.*"), "not loopback: " + addresses);
            return Integer.parseInt(addresses.getFirst().replaceFirst(".*:", ""), 16);
        }
    }

    /** A second TCP transport knows all that rank 0 does but the secret, and poses as it to each other rank. */
    @Test
    @Timeout(30)
    void aPeerWithTheWrongSecretGetsNoLinkAndDisturbsNothing() {
        Map<Integer, TransportContext> contexts = new ConcurrentHashMap<>();
        TransportProvider spy = new TransportProvider() {
            @Override
            public Route route() {
                return Route.TCP;
            }

            @Override
            public Optional<Transport> open(TransportContext context) {
                contexts.put(context.rank(), context);
                return new TcpProvider().open(context);
            }
        };
        LocalJob.run(4, Settings.defaults().with("transport", "tcp"), List.of(new ShmProvider(), spy), world -> {
            if (world.rank() == 0) {
                assertAllRefuse(withAnotherSecret(contexts.get(0)), others(world));
            }
            MemorySegment ones = zeros(4).fill((byte) 1);
            MemorySegment got = zeros(4);
            world.allToAll(ones, got);
            assertSameBytes(ones, got, "what the real ranks sent");
            assertArrayEquals(new int[0], world.acknowledgeFailures());
        });
    }

    private static TransportContext withAnotherSecret(TransportContext real) {
        byte[] secret = real.secret().clone();
        secret[secret.length - 1] ^= 1;
        return (TransportContext) Proxy.newProxyInstance(
                StrangerTest.class.getClassLoader(),
                new Class<?>[] {TransportContext.class},
                (_, method, arguments) -> method.getName().equals("secret") ? secret : method.invoke(real, arguments));
    }

    private static void assertAllRefuse(TransportContext context, int[] ranks) {
        List<String> events = new ArrayList<>();
        Receiver recorder = (Receiver) Proxy.newProxyInstance(
                StrangerTest.class.getClassLoader(), new Class<?>[] {Receiver.class}, (_, method, _) -> {
                    events.add(method.getName());
                    return 0;
                });
        try (Transport impostor = new TcpProvider().open(context).orElseThrow()) {
            List<Link> links = Arrays.stream(ranks).mapToObj(impostor::connect).toList();
            eventually(() -> {
                impostor.poll(recorder);
                impostor.tick();
                assertTrue(links.stream().noneMatch(Link::isConnected));
                return events.size() >= ranks.length;
            });
        }
        assertEquals(Collections.nCopies(ranks.length, "onLinkLost"), events);
    }
}
