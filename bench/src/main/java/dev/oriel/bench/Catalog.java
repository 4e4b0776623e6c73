package dev.oriel.bench;

import static dev.oriel.bench.Benchmark.Trait.ALL_RANKS;
import static dev.oriel.bench.Benchmark.Trait.BURST;
import static dev.oriel.bench.Benchmark.Trait.CHOSEN_SYNC;
import static dev.oriel.bench.Benchmark.Trait.CHOSEN_WINDOW;
import static dev.oriel.bench.Benchmark.Trait.FLOOR;
import static dev.oriel.bench.Benchmark.fixed;
import static dev.oriel.bench.Benchmark.sweep;
import static dev.oriel.bench.OneSided.bothWays;
import static dev.oriel.bench.OneSided.oneWay;

import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/** Every case, by name and by group. */
final class Catalog {
    private static final List<Benchmark> BASIC = List.of(
            sweep("put-latency", "one put", t -> oneWay(t).put(), CHOSEN_SYNC, CHOSEN_WINDOW, FLOOR),
            sweep("get-latency", "one get", t -> oneWay(t).get(), CHOSEN_SYNC, CHOSEN_WINDOW, FLOOR),
            sweep(
                    "accumulate-latency",
                    "one sum of longs",
                    t -> oneWay(t).accumulate(),
                    CHOSEN_SYNC,
                    CHOSEN_WINDOW,
                    FLOOR),
            sweep(
                    "put-bandwidth",
                    "a burst of puts",
                    t -> oneWay(t).putBurst(),
                    CHOSEN_SYNC,
                    CHOSEN_WINDOW,
                    BURST,
                    FLOOR),
            sweep(
                    "get-bandwidth",
                    "a burst of gets",
                    t -> oneWay(t).getBurst(),
                    CHOSEN_SYNC,
                    CHOSEN_WINDOW,
                    BURST,
                    FLOOR));

    private static final List<Benchmark> ONE_SIDED = List.of(
            sweep(
                    "get-accumulate-latency",
                    "one sum of longs that fetches",
                    t -> oneWay(t).getAccumulate(),
                    CHOSEN_SYNC,
                    CHOSEN_WINDOW),
            fixed(
                    "fetch-and-op-latency",
                    "one fetch-and-add",
                    8,
                    t -> oneWay(t).fetchAndOp(),
                    CHOSEN_SYNC,
                    CHOSEN_WINDOW),
            fixed(
                    "compare-and-swap-latency",
                    "one compare-and-exchange",
                    8,
                    t -> oneWay(t).compareAndSwap(),
                    CHOSEN_SYNC,
                    CHOSEN_WINDOW),
            sweep(
                    "put-bibandwidth",
                    "bursts of puts both ways at once",
                    t -> bothWays(t).putBurst(),
                    CHOSEN_SYNC,
                    CHOSEN_WINDOW,
                    BURST),
            sweep(
                    "get-bibandwidth",
                    "bursts of gets both ways at once",
                    t -> bothWays(t).getBurst(),
                    CHOSEN_SYNC,
                    CHOSEN_WINDOW,
                    BURST),
            fixed(
                    "message-rate",
                    "a burst of 8-byte puts",
                    8,
                    t -> oneWay(t).putBurst(),
                    CHOSEN_SYNC,
                    CHOSEN_WINDOW,
                    BURST),
            fixed("fenceput2k", "both put a row of the example Heat, fence", 258 * 8, Twelve::fencePut),
            sweep("signal-latency", "half a put-and-signal ping-pong", Coordination::signalPingPong, CHOSEN_WINDOW),
            fixed("counter", "all ranks fetch-and-add one long", 8, Coordination::counter, CHOSEN_WINDOW, ALL_RANKS));

    private static final List<Benchmark> TWELVE = List.of(
            fixed("put8", "put 8 bytes, flush", 8, Twelve::put, FLOOR),
            fixed("get8", "get 8 bytes, flush", 8, Twelve::get, FLOOR),
            fixed("fadd", "fetch-and-add a long", 8, Twelve::fetchAndAdd),
            fixed("cas", "compare-and-exchange a long", 8, Twelve::compareAndExchange),
            fixed("put8x256", "256 scattered 8-byte puts, flush", 256 * 8, Twelve::scatteredPuts),
            fixed("put1m", "put 1 MiB, flush", 1 << 20, Twelve::put, FLOOR),
            fixed("get1m", "get 1 MiB, flush", 1 << 20, Twelve::get, FLOOR),
            fixed("acc64k", "sum 8,192 doubles, flush", 8192 * 8, Twelve::accumulate),
            fixed("column4k", "put 4,096 doubles at stride 16, flush", 4096 * 8, Twelve::column),
            fixed("lockput", "lock exclusively, put 8 bytes, unlock", 8, Twelve::lockPut),
            fixed("fenceput", "both put 8 bytes, fence", 8, Twelve::fencePut),
            fixed("pscwput", "both post, start, put 8 bytes, complete, wait", 8, Twelve::pscwPut));

    private static final List<Benchmark> MESSAGES = List.of(
            sweep("send-latency", "half a ping-pong of messages", Coordination::sendPingPong),
            sweep("send-bandwidth", "a burst of asynchronous sends", Coordination::sendBurst, BURST),
            sweep("allreduce-latency", "all ranks sum longs", Coordination::allReduce, ALL_RANKS),
            fixed("send8", "half a ping-pong of 8-byte messages", 8, Coordination::sendPingPong),
            fixed("barrier", "all ranks meet", 0, Coordination::barrier, ALL_RANKS),
            fixed("allreduce8", "all ranks sum one long", 8, Coordination::allReduceLong, ALL_RANKS));

    private static final List<Benchmark> BULK = List.of(
            fixed("send1m", "half a ping-pong of 1 MiB messages", 1 << 20, Coordination::sendPingPong),
            fixed("allreduce1m", "all ranks sum 1 MiB of longs", 1 << 20, Coordination::allReduce, ALL_RANKS),
            fixed("arraysend1m", "send1m between Java arrays", 1 << 20, Coordination::sendArrays),
            fixed("arraysum1m", "allreduce1m of Java arrays", 1 << 20, Coordination::allReduceArrays, ALL_RANKS),
            fixed("broadcast64k", "broadcast 64 KiB", 64 << 10, Bulk::broadcast, ALL_RANKS),
            fixed("broadcast1m", "broadcast 1 MiB", 1 << 20, Bulk::broadcast, ALL_RANKS),
            fixed("allgather64k", "gather 64 KiB from each rank on all", 64 << 10, Bulk::allGather, ALL_RANKS),
            fixed("allgather1m", "gather 1 MiB from each rank on all", 1 << 20, Bulk::allGather, ALL_RANKS),
            fixed("alltoall64k", "64 KiB from each rank to each", 64 << 10, Bulk::allToAll, ALL_RANKS),
            fixed("alltoall1m", "1 MiB from each rank to each", 1 << 20, Bulk::allToAll, ALL_RANKS),
            fixed("ghosts", "update the ghosts of a periodic cube of 128^3 doubles", 0, Bulk::ghosts),
            fixed("nascg", "the exchanges of one step of NAS CG, class A", 0, Bulk::conjugateGradients),
            fixed("nasmg", "the ghost updates of one cycle of NAS MG, class A", 0, Bulk::multigrid));

    private static final List<Benchmark> IRREGULAR = Stream.of(
                    atTwoSizes(
                            "halo8k",
                            "halo80k",
                            "each reads 8,000 scattered doubles of the other through a halo",
                            Pattern::picks,
                            Irregular::halo),
                    atTwoSizes(
                            "haloadd8k",
                            "haloadd80k",
                            "each adds into those doubles through a halo",
                            Pattern::picks,
                            Irregular::haloAdd),
                    atTwoSizes(
                            "conveyor64k",
                            "conveyor640k",
                            "each pushes 65,536 updates to random bins, drain",
                            Pattern::updates,
                            Irregular::conveyor),
                    atTwoSizes(
                            "indexed8k",
                            "indexed80k",
                            "get 8,000 scattered doubles by an indexed type, flush",
                            Pattern::picks,
                            Irregular::indexedGet),
                    atTwoSizes(
                            "gather8k",
                            "gather80k",
                            "each gathers 8,000 scattered doubles of the other, sync",
                            Pattern::picks,
                            Irregular::gather),
                    atTwoSizes(
                            "scatter8k",
                            "scatter80k",
                            "each adds into those doubles by scatter, sync",
                            Pattern::picks,
                            Irregular::scatter))
            .flatMap(List::stream)
            .toList();

    private static final List<Benchmark> THREADS = List.of(
            fixed(
                    "send8-beside-waiter",
                    "send8, while another thread waits in receive",
                    8,
                    Threaded::pingPongBesideWaiter),
            fixed(
                    "send8-among-waiters",
                    "send8, while 10,000 virtual threads wait for other tags",
                    8,
                    Threaded::pingPongAmongWaiters),
            fixed("send8-to-self", "a thread sends itself 8 bytes", 8, Threaded::sendToSelf),
            fixed(
                    "send8-beside-bulk",
                    "send8-to-self, while another thread sums 1 MiB with the other rank",
                    8,
                    Threaded::sendBesideBulk),
            fixed("fadd-among-rivals", "fadd, while 16 other threads do the same", 8, Threaded::rivalFetches),
            fixed(
                    "put8-two-threads",
                    "put8, while another thread puts to the same target",
                    8,
                    Threaded::putsFromTwoThreads),
            fixed("put8-two-ranks", "put8, by both ranks to one target", 8, Threaded::putsFromTwoRanks));

    private static final List<Map.Entry<String, List<Benchmark>>> GROUPS = List.of(
            Map.entry("basic", BASIC),
            Map.entry("one-sided", ONE_SIDED),
            Map.entry("twelve", TWELVE),
            Map.entry("messages", MESSAGES),
            Map.entry("bulk", BULK),
            Map.entry("irregular", IRREGULAR),
            Map.entry("threads", THREADS),
            Map.entry("floors", List.of(Floors.COPY, Floors.COPY_BURST, Floors.SOCKET, Floors.SOCKET_BURST)));

    private Catalog() {}

    private static List<Benchmark> atTwoSizes(
            String name,
            String tenfoldName,
            String description,
            ToIntFunction<Pattern> elements,
            BiFunction<Trial, Pattern, Workload> setUp) {
        Pattern usual = new Pattern(1);
        Pattern tenfold = new Pattern(10);
        return List.of(
                fixed(name, description, 8L * elements.applyAsInt(usual), t -> setUp.apply(t, usual)),
                fixed(
                        tenfoldName,
                        name + " at ten times the size",
                        8L * elements.applyAsInt(tenfold),
                        t -> setUp.apply(t, tenfold)));
    }

    /** The cases that one word on the command line stands for. */
    record Selection(List<Benchmark> cases) {}

    static Selection select(String word) {
        String name = word.strip().toLowerCase(Locale.ROOT);
        List<Benchmark> cases = GROUPS.stream()
                .flatMap(group -> group.getValue().stream()
                        .filter(each ->
                                List.of("all", group.getKey(), each.name()).contains(name)))
                .toList();
        if (cases.isEmpty()) {
            throw new IllegalArgumentException("no such case or group; --list names them");
        }
        return new Selection(cases);
    }

    static void list(PrintWriter out) {
        for (Map.Entry<String, List<Benchmark>> group : GROUPS) {
            out.println(group.getKey());
            group.getValue().forEach(each -> out.printf("  %-26s%s%n", each.name(), each.description()));
        }
        out.flush();
    }
}
