package dev.oriel.runtime;

import static dev.oriel.runtime.Rounds.NOTHING;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.OrielException;
import dev.oriel.Route;
import dev.oriel.Settings;
import dev.oriel.ffm.linux.DescriptorServer;
import dev.oriel.ffm.linux.Machine;
import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.progress.Engine;
import dev.oriel.runtime.Rounds.Contribution;
import dev.oriel.settings.Setting;
import dev.oriel.settings.VirtualHost;
import dev.oriel.transport.Transport;
import dev.oriel.transport.TransportProvider;
import dev.oriel.wire.Topology;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Finds out which ranks share memory and which have NICs, and opens only the transports that the job needs. */
final class Routing {
    private static final byte NO_NIC = 0;
    private static final byte NIC = 1;
    private static final byte UNUSABLE_NIC = 2;

    private final Rounds rounds;
    private final Settings settings;
    private final List<Introduction> ranks;
    private final List<SharedMemory.Handle> processes;
    private final List<TransportProvider> providers;
    private final Map<Route, Transport> transports;
    private final Optional<Route> required;
    private final List<JobTransportContext> contexts = new ArrayList<>();
    private final int self;

    /** Each transport goes into the map as it opens, so that the caller can close it whatever happens. */
    Routing(
            Rounds rounds,
            Settings settings,
            List<Introduction> ranks,
            List<SharedMemory.Handle> processes,
            List<TransportProvider> providers,
            Map<Route, Transport> transports) {
        this.rounds = rounds;
        this.settings = settings;
        this.ranks = ranks;
        this.processes = processes;
        this.providers = providers;
        this.transports = transports;
        required = Setting.TRANSPORT.in(settings);
        self = rounds.bootstrap().rank();
    }

    Topology place() {
        int[] virtualHosts = virtualHosts();
        boolean mayShare = required.orElse(Route.SHARED_MEMORY) == Route.SHARED_MEMORY;
        int[] hosts = mayShare
                ? findHosts(virtualHosts)
                : IntStream.range(0, ranks.size()).toArray();
        boolean networked = !mayShare || Arrays.stream(hosts).anyMatch(host -> host != 0);
        if (mayShare) {
            boolean isAlone =
                    IntStream.range(0, hosts.length).noneMatch(rank -> rank != self && hosts[rank] == hosts[self]);
            open(Route.SHARED_MEMORY, !networked || !isAlone);
        }
        if (networked) {
            open(Route.TCP, true);
        }
        BitSet nics =
                networked && !required.equals(Optional.of(Route.TCP)) ? openNics(virtualHosts[self]) : new BitSet();
        BitSet onThisMachine = new BitSet();
        BitSet cpus = new BitSet();
        for (int rank = 0; rank < ranks.size(); rank++) {
            if (machineOf(rank).kernel().equals(machineOf(self).kernel())) {
                onThisMachine.set(rank);
                cpus.or(machineOf(rank).cpus());
            }
        }
        return new Topology(
                self,
                hosts,
                machines(),
                nics,
                onThisMachine,
                required.isEmpty(),
                Math.ceilDiv(onThisMachine.cardinality(), cpus.cardinality()));
    }

    void connectTo(Engine engine) {
        contexts.forEach(context -> context.engine = engine);
    }

    private int[] machines() {
        Map<String, Integer> firstRanks = new HashMap<>();
        return IntStream.range(0, ranks.size())
                .map(rank -> firstRanks.computeIfAbsent(
                        machineOf(rank).kernel() + machineOf(rank).network(), _ -> rank))
                .toArray();
    }

    private int[] virtualHosts() {
        List<VirtualHost> hosts = Setting.VIRTUAL_HOSTS.in(settings);
        if (hosts.isEmpty()) {
            return new int[ranks.size()];
        }
        VirtualHost.requireAllPlaced(hosts, ranks.size(), rounds.cannotJoin());
        return IntStream.range(0, hosts.size())
                .flatMap(host -> IntStream.range(0, hosts.get(host).ranks()).map(_ -> host))
                .toArray();
    }

    /** Returns each rank's host, which is named by the lowest rank whose memory it can map. */
    private int[] findHosts(int[] virtualHosts) {
        startDescriptorServerIfNeeded();
        int[] neighbours = IntStream.range(0, self)
                .filter(rank -> virtualHosts[rank] == virtualHosts[self]
                        && machineOf(rank).sharesLoopbackWith(machineOf(self)))
                .toArray();
        int own = Arrays.stream(neighbours)
                .filter(rank -> processes.get(rank).isReachable())
                .findFirst()
                .orElse(self);
        // Only the host's second rank warns, so that the warning appears once.
        if (own == self && neighbours.length == 1 && required.isEmpty()) {
            warn("cannot share memory with rank " + neighbours[0] + " on that host, and uses the network. Start a"
                    + " host's ranks as one user, in one container or in containers that allow Unix sockets");
        }
        byte[] news = ByteBuffer.allocate(Integer.BYTES).putInt(own).array();
        int[] hosts = rounds.share(() -> new Contribution(news, NOTHING)).news().stream()
                .mapToInt(bytes -> ByteBuffer.wrap(bytes).getInt())
                .toArray();
        for (int rank = 0; required.isPresent() && rank < hosts.length; rank++) {
            if (hosts[rank] != 0) {
                throw new OrielException(rounds.cannotJoin() + "the transport is shm, but rank " + rank + " on "
                        + machineOf(rank).name() + " cannot share memory with rank 0 on "
                        + machineOf(0).name() + ". Use auto");
            }
        }
        return hosts;
    }

    private void startDescriptorServerIfNeeded() {
        int[] machines = machines();
        if (IntStream.range(0, machines.length)
                .anyMatch(rank -> !machineOf(rank)
                        .container()
                        .equals(machineOf(machines[rank]).container()))) {
            rounds.run(DescriptorServer::start);
        }
    }

    private void open(Route route, boolean wanted) {
        JobTransportContext context = newContext();
        Supplier<byte[]> address = () -> tryOpen(route, context)
                .orElseThrow(
                        () -> new OrielException("the " + route + " transport is missing. Depend on dev.oriel:oriel"));
        context.addresses = rounds.share(() -> new Contribution(NOTHING, wanted ? address.get() : NOTHING))
                .addresses();
    }

    /** Returns the ranks that have a working NIC. Of those whose NIC is unusable, the first warns. */
    private BitSet openNics(int virtualHost) {
        JobTransportContext context = newContext();
        List<VirtualHost> hosts = Setting.VIRTUAL_HOSTS.in(settings);
        Rounds.Contributions outcomes = rounds.share(
                () -> openNic(context, hosts.isEmpty() || hosts.get(virtualHost).hasNic()));
        context.addresses = outcomes.addresses();
        BitSet nics = new BitSet();
        BitSet unusable = new BitSet();
        for (int rank = 0; rank < ranks.size(); rank++) {
            nics.set(rank, outcomes.news().get(rank)[0] == NIC);
            unusable.set(rank, outcomes.news().get(rank)[0] == UNUSABLE_NIC);
        }
        if (unusable.nextSetBit(0) == self) {
            warn("uses TCP, since RDMA is unusable: " + new String(context.addressOf(self), UTF_8));
        }
        return nics;
    }

    private void warn(String event) {
        System.getLogger("dev.oriel")
                .log(Level.WARNING, "Rank " + self + " on " + machineOf(self).name() + " " + event);
    }

    /** An unusable NIC gives the cause in place of its address. */
    private Contribution openNic(JobTransportContext context, boolean mayHaveOne) {
        Optional<byte[]> address;
        try {
            address = mayHaveOne ? tryOpen(Route.RDMA, context) : Optional.empty();
        } catch (OrielException e) {
            if (required.isPresent()) {
                throw e;
            }
            return new Contribution(
                    new byte[] {UNUSABLE_NIC}, String.valueOf(e.getMessage()).getBytes(UTF_8));
        }
        if (address.isEmpty() && required.isPresent()) {
            throw new OrielException(
                    "the transport is rdma, but the host has no RDMA device. See oriel info, or use auto");
        }
        return new Contribution(new byte[] {address.isPresent() ? NIC : NO_NIC}, address.orElse(NOTHING));
    }

    private Optional<byte[]> tryOpen(Route route, JobTransportContext context) {
        Optional<Transport> transport = providers.stream()
                .filter(provider -> provider.route() == route)
                .findFirst()
                .flatMap(provider -> provider.open(context));
        transport.ifPresent(opened -> transports.put(route, opened));
        return transport.map(Transport::address);
    }

    private JobTransportContext newContext() {
        contexts.add(new JobTransportContext(self, settings, ranks));
        return contexts.getLast();
    }

    private Machine machineOf(int rank) {
        return ranks.get(rank).machine();
    }
}
