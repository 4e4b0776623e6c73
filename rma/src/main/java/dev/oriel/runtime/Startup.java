package dev.oriel.runtime;

import static java.util.Objects.requireNonNull;

import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.RankFailedException;
import dev.oriel.Route;
import dev.oriel.Settings;
import dev.oriel.failure.LossReporter;
import dev.oriel.failure.Membership;
import dev.oriel.failure.ProcessVitals;
import dev.oriel.failure.Timeouts;
import dev.oriel.failure.Vitals;
import dev.oriel.ffm.jdk.Jvm;
import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.libc.Linux;
import dev.oriel.ffm.linux.Machine;
import dev.oriel.ffm.linux.SharedMemory;
import dev.oriel.ffm.linux.ShortageException;
import dev.oriel.ffm.pmi.Bootstrap;
import dev.oriel.ffm.pmi.Watchdog;
import dev.oriel.group.Contexts;
import dev.oriel.group.FirstFailure;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Scheduler;
import dev.oriel.progress.Wait;
import dev.oriel.settings.Setting;
import dev.oriel.transport.Transport;
import dev.oriel.transport.TransportProvider;
import dev.oriel.wire.Topology;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Takes one rank from its bootstrap to a running engine. */
final class Startup {
    private static final int SECRET_BYTES = 32;

    private final Bootstrap bootstrap;
    private final Rounds rounds;
    private final Settings given;
    private final List<TransportProvider> providers;
    private final Map<Route, Transport> transports = new EnumMap<>(Route.class);
    private @Nullable SharedMemory status;
    private @Nullable Tools tools;
    private @Nullable Engine engine;
    private Watchdog watchdog = new Watchdog(0, Optional.empty());

    Startup(Bootstrap bootstrap, Settings settings, List<TransportProvider> providers) {
        this.bootstrap = bootstrap;
        this.providers = providers;
        given = settings;
        rounds = new Rounds(bootstrap);
    }

    /** @param ownsProcess false for ranks that are threads of one JVM, which suspect no one of silence */
    Rank start(Scheduler scheduler, boolean ownsProcess) {
        try {
            Rounds.Contributions introductions = rounds.share(() -> introduce(ownsProcess));
            List<Introduction> ranks = IntStream.range(0, bootstrap.size())
                    .mapToObj(rank -> Introduction.decode(introductions.news().get(rank), rank))
                    .toList();
            List<SharedMemory.Handle> processes = statusPages(ranks, introductions.addresses());
            Settings settings = agreeOnSettings(ranks);
            Routing routing = new Routing(rounds, settings, ranks, processes, providers, transports);
            Topology topology = routing.place();
            Optional<Duration> failureTimeout = Setting.FAILURE_TIMEOUT.in(settings);
            watchdog = new Watchdog(bootstrap.rank(), ranks.size() > 1 ? failureTimeout : Optional.empty());

            LossReporter losses =
                    new LossReporter(bootstrap, processes, topology::sharesMemoryWith, watchdog, ownsProcess);
            Engine created = new Engine(topology, transports, scheduler);
            engine = created;
            if (failureTimeout.isPresent()) {
                warnIfLoopsLookDead(created, ranks);
            }
            Vitals vitals = new ProcessVitals(
                    topology, other -> ranks.get(other).hasWatchdog(), processes, transports.get(Route.TCP));
            Contexts contexts = new Contexts(created, Timeouts.of(settings), losses, vitals);
            if (ownsProcess) {
                loadClassesForShortages();
                created.reserve().keep(ranks.size());
            }
            created.onTick(watchdog::feed);

            routing.connectTo(created);
            int eagerBytes = Setting.EAGER_LIMIT.in(settings).intValue();
            Rank rank = new Rank(
                    contexts, bootstrap, requireNonNull(status), processes.getFirst(), eagerBytes, ownsProcess);
            rank.onShutDown = watchdog::close;
            created.runLocked(() -> {
                rank.startTools(tools, settings);
                contexts.start();
            });
            if (transports.containsKey(Route.TCP)) {
                rounds.run(() -> created.runLocked(() -> awaitRing(created, contexts.membership())));
            }
            return rank;
        } catch (RuntimeException | Error e) {
            release();
            throw e;
        }
    }

    /** Loads the classes that report a shortage of descriptors, since loading one from a folder takes a descriptor. */
    private static void loadClassesForShortages() {
        var _ = List.of(
                OutOfResourcesException.class,
                RankFailedException.class,
                ShortageException.class,
                Errno.class,
                FirstFailure.class);
    }

    private Rounds.Contribution introduce(boolean ownsProcess) {
        if (bootstrap.size() > Contexts.MAX_RANKS) {
            throw new OrielException("a job may have " + Contexts.MAX_RANKS + " ranks, not " + bootstrap.size());
        }
        tools = Tools.load(given);
        SharedMemory page = SharedMemory.create(Tools.STATUS_PAGE, Tools.STATUS_PAGE_BYTES);
        status = page;
        Machine machine;
        boolean off;
        try {
            machine = Machine.current();
            off = !ownsProcess
                    || (given.sourceOf(Setting.FAILURE_TIMEOUT.name()).equals("default") && Jvm.isDebugged());
        } catch (IOException e) {
            throw new OrielException("Oriel needs Linux, with /proc mounted and a few free descriptors: " + e, e);
        }
        Optional<Duration> timeout = off ? Optional.empty() : Setting.FAILURE_TIMEOUT.in(given);
        String routing = Setting.TRANSPORT.in(given) + " " + Setting.CHECK.in(given) + " "
                + Setting.PROFILE.in(given).isPresent() + " "
                + Setting.VIRTUAL_HOSTS.in(given).hashCode();
        byte[] secret = bootstrap.rank() == 0 ? Linux.randomBytes(SECRET_BYTES) : new byte[0];
        long timeoutMillis = timeout.map(Duration::toMillis).orElse(Long.MAX_VALUE);
        Introduction own = new Introduction(machine, routing, timeoutMillis, Watchdog.isPresent(), secret);
        return new Rounds.Contribution(own.encode(), page.handle().toBytes());
    }

    /** Returns the status pages that identify this kernel's processes, and rank 0's, which identifies the job. */
    private List<SharedMemory.Handle> statusPages(List<Introduction> ranks, IntFunction<byte[]> addresses) {
        String kernel = ranks.get(bootstrap.rank()).machine().kernel();
        return IntStream.range(0, ranks.size())
                .mapToObj(
                        rank -> rank == 0 || ranks.get(rank).machine().kernel().equals(kernel)
                                ? SharedMemory.Handle.readFrom(ByteBuffer.wrap(addresses.apply(rank)))
                                : SharedMemory.Handle.NONE)
                .toList();
    }

    /** The first rank without a watchdog warns for all, and only if some rank cannot see that it uses CPU time. */
    private void warnIfLoopsLookDead(Engine running, List<Introduction> ranks) {
        int self = bootstrap.rank();
        Machine own = ranks.get(self).machine();
        boolean speaks = !ranks.get(self).hasWatchdog()
                && ranks.subList(0, self).stream().allMatch(Introduction::hasWatchdog);
        boolean isHidden = ranks.stream()
                .map(Introduction::machine)
                .anyMatch(other -> !other.kernel().equals(own.kernel())
                        || !other.container().equals(own.container()));
        if (speaks && isHidden && Jvm.lacksLoopSafepoints()) {
            running.log(
                    Level.WARNING,
                    "has no safepoints in counted loops, so a loop that outlasts failure-timeout could get"
                            + " it declared dead. Start it with oriel exec, or add -XX:+UseCountedLoopSafepoints"
                            + " -XX:LoopStripMiningIter=1000");
        }
    }

    /** Checks the settings that all must share. The longest failure timeout wins, since its rank may be debugged. */
    private Settings agreeOnSettings(List<Introduction> ranks) {
        for (int rank = 0; rank < ranks.size(); rank++) {
            if (!ranks.get(rank).routing().equals(ranks.getFirst().routing())) {
                throw new OrielException(rounds.cannotJoin() + "ranks 0 and " + rank
                        + " differ in the settings transport, virtual-hosts, check or profile. Give all the same");
            }
        }
        long millis = ranks.stream()
                .mapToLong(Introduction::failureTimeoutMillis)
                .max()
                .orElseThrow();
        return given.with(Setting.FAILURE_TIMEOUT.name(), millis == Long.MAX_VALUE ? "off" : millis + "ms");
    }

    /** Waits for the links to both neighbours. A failure now is a fault of the set-up, so it fails the start. */
    private void awaitRing(Engine running, Membership membership) {
        int size = bootstrap.size();

        try (Wait wait = running.await("its neighbours to connect", -1)) {
            for (int rank : new int[] {(bootstrap.rank() + 1) % size, (bootstrap.rank() + size - 1) % size}) {
                while (!running.channels().to(rank).isConnected()) {
                    if (membership.isDead(rank)) {
                        throw new OrielException(membership.causeOfDeath(rank));
                    }
                    wait.pause();
                }
            }
        }
    }

    private void release() {
        watchdog.close();
        if (engine != null) {
            engine.shutDown();
        } else {
            transports.values().forEach(Transport::close);
        }
        if (status != null) {
            status.close();
        }
    }
}
