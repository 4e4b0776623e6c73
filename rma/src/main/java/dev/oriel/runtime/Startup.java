package dev.oriel.runtime;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.oriel.OrielException;
import dev.oriel.Route;
import dev.oriel.Settings;
import dev.oriel.bootstrap.Bootstrap;
import dev.oriel.ffm.libc.Linux;
import dev.oriel.group.Contexts;
import dev.oriel.group.Membership;
import dev.oriel.group.Timeouts;
import dev.oriel.group.Vitals;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Scheduler;
import dev.oriel.progress.Wait;
import dev.oriel.settings.Setting;
import dev.oriel.shm.SharedMemory;
import dev.oriel.transport.Transport;
import dev.oriel.transport.TransportProvider;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
    private @Nullable Engine engine;
    private Watchdog watchdog = new Watchdog(0, Optional.empty());

    Startup(Bootstrap bootstrap, Settings settings, List<TransportProvider> providers) {
        this.bootstrap = bootstrap;
        this.providers = providers;
        given = settings;
        rounds = new Rounds(bootstrap);
    }

    /** Ranks that are threads of one JVM suspect no one of silence. */
    Rank start(Scheduler scheduler, boolean ownsProcess) {
        try {
            Rounds.Offers introductions = rounds.share(() -> introduce(ownsProcess));
            List<Introduction> ranks = IntStream.range(0, bootstrap.size())
                    .mapToObj(rank -> Introduction.decode(introductions.news().get(rank), rank))
                    .toList();
            List<SharedMemory.Handle> processes = statusPages(ranks, introductions.addresses());
            Settings settings = agreeOnSettings(ranks);
            Routing routing = new Routing(rounds, settings, ranks, processes, providers, transports);
            JobTopology topology = routing.place();
            Optional<Duration> failureTimeout = Setting.FAILURE_TIMEOUT.in(settings);
            watchdog = new Watchdog(bootstrap.rank(), ranks.size() > 1 ? failureTimeout : Optional.empty());
            if (failureTimeout.isPresent()) {
                LoopSafepoints.warnIfMissing(bootstrap.rank(), ranks);
            }

            LossReporter losses =
                    new LossReporter(bootstrap, processes, topology::sharesMemoryWith, watchdog, ownsProcess);
            Engine created = new Engine(topology, transports, scheduler);
            engine = created;
            Vitals vitals = new ProcessVitals(topology, ranks, processes, transports.get(Route.TCP));
            Contexts contexts = new Contexts(created, Timeouts.of(settings), losses, vitals);
            if (ownsProcess) {
                created.reserve().keep(ranks.size());
            }
            created.onTick(watchdog::feed);

            routing.connectTo(created);
            int eagerBytes = Setting.EAGER_LIMIT.in(settings).intValue();
            Rank rank = new Rank(
                    contexts, bootstrap, requireNonNull(status), processes.getFirst(), eagerBytes, ownsProcess);
            rank.onStop(losses::close);
            created.runLocked(() -> {
                rank.prepareWatchers(settings);
                contexts.start();
            });
            if (transports.containsKey(Route.TCP)) {
                rounds.run(() -> created.runLocked(() -> awaitRing(created, contexts.membership())));
            }
            return rank;
        } catch (RuntimeException e) {
            release();
            throw e;
        }
    }

    private Rounds.Offer introduce(boolean ownsProcess) {
        if (bootstrap.size() > Contexts.MAX_RANKS) {
            throw new OrielException("a job may have " + Contexts.MAX_RANKS + " ranks, not " + bootstrap.size());
        }
        SharedMemory page = SharedMemory.create(StatusPage.PURPOSE, StatusPage.BYTES);
        status = page;
        boolean off =
                !ownsProcess || (given.sourceOf(Setting.FAILURE_TIMEOUT.name()).equals("default") && isDebugged());
        Optional<Duration> timeout = off ? Optional.empty() : Setting.FAILURE_TIMEOUT.in(given);
        String routing = Setting.TRANSPORT.in(given) + " " + Setting.CHECK.in(given) + " "
                + Setting.PROFILE.in(given).isPresent() + " "
                + Setting.VIRTUAL_HOSTS.in(given).hashCode();
        byte[] secret = bootstrap.rank() == 0 ? Linux.randomBytes(SECRET_BYTES) : new byte[0];
        long timeoutMillis = timeout.map(Duration::toMillis).orElse(Long.MAX_VALUE);
        Introduction own = new Introduction(Machine.current(), routing, timeoutMillis, Watchdog.isPresent(), secret);
        return new Rounds.Offer(own.encode(), page.handle().toBytes());
    }

    /** Those under this kernel, by which their processes are known; and rank 0's, which names the job. */
    private List<SharedMemory.Handle> statusPages(List<Introduction> ranks, IntFunction<byte[]> addresses) {
        String kernel = ranks.get(bootstrap.rank()).machine().kernel();
        return IntStream.range(0, ranks.size())
                .mapToObj(
                        rank -> rank == 0 || ranks.get(rank).machine().kernel().equals(kernel)
                                ? SharedMemory.Handle.readFrom(ByteBuffer.wrap(addresses.apply(rank)))
                                : SharedMemory.Handle.NONE)
                .toList();
    }

    /** The debugger's library is looked for, since its flag can come from many places, files included. */
    static boolean isDebugged() {
        try (Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"), ISO_8859_1)) {
            return mappings.anyMatch(mapping -> mapping.contains("/libjdwp.so"));
        } catch (IOException e) {
            throw new OrielException("Oriel needs Linux, with /proc mounted and a few free descriptors: " + e, e);
        }
    }

    /** The most patient rank sets the failure timeout, since it may be the one under a debugger. */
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

    /** A peer that cannot be reached now is a fault of the set-up, and no death. */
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
            engine.stop();
        } else {
            transports.values().forEach(Transport::close);
        }
        if (status != null) {
            status.close();
        }
    }
}
