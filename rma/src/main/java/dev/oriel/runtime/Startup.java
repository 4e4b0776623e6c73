package dev.oriel.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.Route;
import dev.oriel.Settings;
import dev.oriel.bootstrap.Bootstrap;
import dev.oriel.engine.Contexts;
import dev.oriel.engine.Engine;
import dev.oriel.engine.Scheduler;
import dev.oriel.engine.Wait;
import dev.oriel.ffm.libc.Linux;
import dev.oriel.settings.Setting;
import dev.oriel.settings.VirtualHost;
import dev.oriel.shm.Processes;
import dev.oriel.shm.SharedMemory;
import dev.oriel.transport.Transport;
import dev.oriel.transport.TransportProvider;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes one rank from its bootstrap to a running engine. Each step is a round of all ranks, and fails on all or none. */
final class Startup {
    private static final int SECRET_BYTES = 32;

    private final Bootstrap bootstrap;
    private final List<TransportProvider> providers;
    private final Optional<Route> required;
    private final int self;
    private final Map<Route, Transport> transports = new EnumMap<>(Route.class);
    private final List<Wiring> wirings = new ArrayList<>();
    private Settings settings;
    private List<Introduction> ranks = List.of();
    private @Nullable SharedMemory status;
    private @Nullable Engine engine;

    Startup(Bootstrap bootstrap, Settings settings, List<TransportProvider> providers) {
        this.bootstrap = bootstrap;
        this.settings = settings;
        this.providers = providers;
        required = Setting.TRANSPORT.in(settings);
        self = bootstrap.rank();
    }

    /** Ranks that are threads of one JVM suspect no one of silence. */
    Rank start(Scheduler scheduler, boolean ownsProcess) {
        try {
            List<byte[]> introductions = round(() -> introduce(ownsProcess).encode());
            ranks = IntStream.range(0, bootstrap.size())
                    .mapToObj(rank -> Introduction.decode(introductions.get(rank), rank))
                    .toList();
            Optional<Duration> failureTimeout = agreeOnSettings();
            Placement placement = place();
            engine = new Engine(placement, transports, scheduler, failureTimeout, rank -> {
                if (placement.sharesMemoryWith(rank)) {
                    Processes.end(ranks.get(rank).status());
                }
            });
            for (Wiring wiring : wirings) {
                wiring.setEngine(engine);
            }
            int eagerBytes = Setting.EAGER_LIMIT.in(settings).intValue();
            Rank rank = new Rank(
                    engine, bootstrap, requireNonNull(status), ranks.getFirst().status(), eagerBytes, ownsProcess);
            engine.start();
            if (transports.containsKey(Route.TCP)) {
                round(this::awaitRing);
            }
            return rank;
        } catch (RuntimeException e) {
            if (engine != null) {
                engine.stop();
            } else {
                transports.values().forEach(Transport::close);
            }
            if (status != null) {
                status.close();
            }
            throw e;
        }
    }

    private Introduction introduce(boolean ownsProcess) {
        if (bootstrap.size() > Contexts.MAX_RANKS) {
            throw new OrielException("a job may have " + Contexts.MAX_RANKS + " ranks, not " + bootstrap.size());
        }
        status = SharedMemory.create(StatusPage.PURPOSE, StatusPage.BYTES);
        boolean off = !ownsProcess
                || (settings.sourceOf(Setting.FAILURE_TIMEOUT.name()).equals("default") && isDebugged());
        Optional<Duration> timeout = off ? Optional.empty() : Setting.FAILURE_TIMEOUT.in(settings);
        String routing =
                "transport " + required.map(Route::name).orElse("auto") + ", check " + Setting.CHECK.in(settings)
                        + ", hosts " + Setting.VIRTUAL_HOSTS.in(settings).hashCode();
        byte[] secret = self == 0 ? Linux.randomBytes(SECRET_BYTES) : new byte[0];
        return new Introduction(
                Machine.current(),
                routing,
                timeout.map(Duration::toMillis).orElse(Long.MAX_VALUE),
                status.handle(),
                secret);
    }

    private static boolean isDebugged() {
        return Stream.concat(
                        ProcessHandle.current().info().arguments().stream().flatMap(Arrays::stream),
                        Stream.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS").map(System::getenv))
                .anyMatch(argument ->
                        argument != null && (argument.contains("-agentlib:jdwp") || argument.contains("-Xrunjdwp")));
    }

    /** The most patient rank sets the failure timeout, since it may be the one under a debugger. */
    private Optional<Duration> agreeOnSettings() {
        for (int rank = 0; rank < ranks.size(); rank++) {
            if (!ranks.get(rank).routing().equals(ranks.getFirst().routing())) {
                throw cannotStart("ranks 0 and " + rank
                        + " differ in the settings transport, virtual-hosts or check. Give all the same");
            }
        }
        long millis = ranks.stream()
                .mapToLong(Introduction::failureTimeoutMillis)
                .max()
                .orElseThrow();
        settings = settings.with(Setting.FAILURE_TIMEOUT.name(), millis == Long.MAX_VALUE ? "off" : millis + "ms");
        return Setting.FAILURE_TIMEOUT.in(settings);
    }

    private Placement place() {
        int[] virtualHosts = virtualHosts();
        int[] hosts = IntStream.range(0, ranks.size()).toArray();
        boolean mayShare = required.orElse(Route.SHARED_MEMORY) == Route.SHARED_MEMORY;
        if (mayShare) {
            List<byte[]> leaders = round(() -> ByteBuffer.allocate(Integer.BYTES)
                    .putInt(firstReachable(virtualHosts))
                    .array());
            Arrays.setAll(hosts, rank -> ByteBuffer.wrap(leaders.get(rank)).getInt());
        }
        OptionalInt distant = IntStream.range(0, hosts.length)
                .filter(rank -> hosts[rank] != 0)
                .findFirst();
        if (mayShare && required.isPresent() && distant.isPresent()) {
            throw cannotStart("the transport is shm, but rank %d on %s cannot share memory with rank 0 on %s. Use auto"
                    .formatted(distant.getAsInt(), nameOf(distant.getAsInt()), nameOf(0)));
        }
        boolean networked = distant.isPresent() || !mayShare;
        if (mayShare) {
            open(
                    Route.SHARED_MEMORY,
                    !networked
                            || Arrays.stream(hosts)
                                            .filter(host -> host == hosts[self])
                                            .count()
                                    > 1);
        }
        BitSet cards = new BitSet();
        if (networked) {
            open(Route.TCP, true);
            cards = required.equals(Optional.of(Route.TCP)) ? cards : openCards(virtualHosts[self]);
        }
        BitSet onThisMachine = new BitSet();
        BitSet cpus = new BitSet();
        for (int rank = 0; rank < ranks.size(); rank++) {
            if (ranks.get(rank)
                    .machine()
                    .kernel()
                    .equals(ranks.get(self).machine().kernel())) {
                onThisMachine.set(rank);
                cpus.or(ranks.get(rank).machine().cpus());
            }
        }
        return new Placement(
                self, hosts, cards, onThisMachine, required, onThisMachine.cardinality() > cpus.cardinality());
    }

    private int[] virtualHosts() {
        List<VirtualHost> hosts = Setting.VIRTUAL_HOSTS.in(settings);
        long placed = hosts.stream().mapToLong(VirtualHost::ranks).sum();
        if (hosts.isEmpty()) {
            return new int[ranks.size()];
        }
        if (placed != ranks.size()) {
            throw new IllegalArgumentException(
                    "virtual-hosts places " + placed + " ranks, but the job has " + ranks.size());
        }
        return IntStream.range(0, hosts.size())
                .flatMap(host -> IntStream.range(0, hosts.get(host).ranks()).map(_ -> host))
                .toArray();
    }

    private int firstReachable(int[] virtualHosts) {
        return IntStream.range(0, self)
                .filter(rank -> virtualHosts[rank] == virtualHosts[self]
                        && ranks.get(rank)
                                .machine()
                                .sharesLoopbackWith(ranks.get(self).machine())
                        && ranks.get(rank).status().isReachable())
                .findFirst()
                .orElse(self);
    }

    private void open(Route route, boolean wanted) {
        Wiring wiring = newWiring();
        wiring.setAddresses(round(() -> !wanted
                ? new byte[0]
                : tryOpen(route, wiring)
                        .orElseThrow(() -> new OrielException(
                                "the " + route + " transport is missing. Depend on dev.oriel:oriel"))));
    }

    /** Returns the ranks that have a working card. An address starts with 1; anything else is why there is none. */
    private BitSet openCards(int virtualHost) {
        Wiring wiring = newWiring();
        List<VirtualHost> hosts = Setting.VIRTUAL_HOSTS.in(settings);
        List<byte[]> outcomes = round(() -> {
            try {
                Optional<byte[]> address =
                        hosts.isEmpty() || hosts.get(virtualHost).hasCard()
                                ? tryOpen(Route.RDMA, wiring)
                                : Optional.empty();
                return address.map(bytes -> tagged(1, bytes)).orElseThrow(NoCard::new);
            } catch (OrielException e) {
                if (required.isPresent()) {
                    throw e;
                }
                return tagged(
                        0,
                        e instanceof NoCard
                                ? new byte[0]
                                : String.valueOf(e.getMessage()).getBytes(UTF_8));
            }
        });
        wiring.setAddresses(outcomes.stream().map(Startup::untagged).toList());
        BitSet cards = new BitSet();
        IntStream.range(0, outcomes.size())
                .filter(rank -> outcomes.get(rank)[0] == 1)
                .forEach(cards::set);
        int unusable = IntStream.range(0, outcomes.size())
                .filter(rank -> !cards.get(rank) && outcomes.get(rank).length > 1)
                .findFirst()
                .orElse(-1);
        if (unusable == self) {
            System.getLogger("dev.oriel")
                    .log(
                            Level.WARNING,
                            "Rank " + self + " on " + nameOf(self) + " uses TCP, since RDMA is unusable: "
                                    + new String(untagged(outcomes.get(self)), UTF_8));
        }
        return cards;
    }

    private Optional<byte[]> tryOpen(Route route, Wiring wiring) {
        Optional<Transport> transport = providers.stream()
                .filter(provider -> provider.route() == route)
                .findFirst()
                .flatMap(provider -> provider.open(wiring));
        transport.ifPresent(opened -> transports.put(route, opened));
        return transport.map(Transport::address);
    }

    /** A peer that cannot be reached now is a fault of the set-up, and no death. */
    private byte[] awaitRing() {
        Engine running = requireNonNull(engine);
        running.lock();
        try (Wait wait = running.await("its neighbours to connect", -1)) {
            for (int rank : new int[] {(self + 1) % ranks.size(), (self + ranks.size() - 1) % ranks.size()}) {
                while (!running.channels().to(rank).isConnected()) {
                    if (running.membership().isDead(rank)) {
                        throw new OrielException(running.membership().causeOfDeath(rank));
                    }
                    wait.pause();
                }
            }
            return new byte[0];
        } finally {
            running.unlock();
        }
    }

    /** Runs a step and shares its outcome. If it fails anywhere, every rank throws the first rank's cause. */
    private List<byte[]> round(Supplier<byte[]> step) {
        byte[] own;
        OrielException failure = null;
        try {
            own = tagged(0, step.get());
        } catch (OrielException e) {
            failure = e;
            own = tagged(
                    e instanceof OutOfResourcesException ? 2 : 1,
                    String.valueOf(e.getMessage()).getBytes(UTF_8));
        }
        List<byte[]> all = bootstrap.allGather(own);
        for (int rank = 0; rank < all.size(); rank++) {
            if (all.get(rank)[0] != 0) {
                String message = "Rank " + self + " cannot join the job: on rank " + rank + ", "
                        + new String(untagged(all.get(rank)), UTF_8);
                throw all.get(rank)[0] == 2
                        ? new OutOfResourcesException(message, failure)
                        : new OrielException(message, failure);
            }
        }
        return all.stream().map(Startup::untagged).toList();
    }

    private Wiring newWiring() {
        wirings.add(new Wiring(self, settings, ranks));
        return wirings.getLast();
    }

    private String nameOf(int rank) {
        return ranks.get(rank).machine().name();
    }

    private OrielException cannotStart(String cause) {
        return new OrielException("Rank " + self + " cannot join the job: " + cause);
    }

    private static byte[] tagged(int tag, byte[] bytes) {
        return ByteBuffer.allocate(1 + bytes.length).put((byte) tag).put(bytes).array();
    }

    private static byte[] untagged(byte[] bytes) {
        return Arrays.copyOfRange(bytes, 1, bytes.length);
    }

    private static final class NoCard extends OrielException {
        private static final long serialVersionUID = 1;

        NoCard() {
            super("the transport is rdma, but the host has no RDMA device. See oriel info, or use auto");
        }
    }
}
