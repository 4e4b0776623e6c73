package dev.oriel.watch;

import static java.util.Objects.requireNonNull;

import dev.oriel.Communicator;
import dev.oriel.Datatype;
import dev.oriel.DynamicWindow;
import dev.oriel.Message;
import dev.oriel.Request;
import dev.oriel.Route;
import dev.oriel.Statistics;
import dev.oriel.Status;
import dev.oriel.Subscription;
import dev.oriel.Window;
import dev.oriel.WindowOption;
import dev.oriel.spi.CollectiveCalls;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A communicator that describes its calls to a watcher. So do the windows and communicators that it creates. */
public final class WatchedCommunicator extends WatchedCollectives implements CollectiveCalls.Member {
    private interface Wrapping<T> {
        T wrap(T window, Watcher watcher, Scope scope);
    }

    private WatchedCommunicator(Watcher watcher, Scope scope) {
        super(watcher, scope);
    }

    public static Communicator ofWorld(Communicator world, Watcher watcher) {
        return new WatchedCommunicator(watcher, new Scope(0, world, world, CallSites.here()));
    }

    @Override
    public int rank() {
        return members.rank();
    }

    @Override
    public int size() {
        return members.size();
    }

    @Override
    public Route routeTo(int rank) {
        return members.routeTo(rank);
    }

    @Override
    public Arena newArena() {
        return members.newArena();
    }

    @Override
    public Arena newAutoArena() {
        return members.newAutoArena();
    }

    @Override
    public Statistics statistics() {
        return members.statistics();
    }

    @Override
    public void revoke() {
        members.revoke();
    }

    @Override
    public void giveUp(String call, Throwable cause) {
        CollectiveCalls.giveUp(members, call, cause);
    }

    @Override
    public boolean isRevoked() {
        return members.isRevoked();
    }

    @Override
    public int[] failedRanks() {
        return members.failedRanks();
    }

    @Override
    public int[] acknowledgeFailures() {
        return members.acknowledgeFailures();
    }

    @Override
    public int rankIn(Communicator other, int rank) {
        return members.rankIn(other instanceof WatchedCommunicator watched ? watched.members : other, rank);
    }

    @Override
    public void connect(int... ranks) {
        run(call(Call.Kind.OTHER, "connect"), () -> members.connect(ranks));
    }

    @Override
    public Window allocate(long bytes, WindowOption... options) {
        return create("allocate", () -> members.allocate(bytes, options), WatchedWindow::new);
    }

    @Override
    public Window expose(MemorySegment memory, WindowOption... options) {
        return create("expose", () -> members.expose(memory, options), WatchedWindow::new);
    }

    @Override
    public DynamicWindow dynamic(WindowOption... options) {
        return create("dynamic", () -> members.dynamic(options), WatchedDynamicWindow::new);
    }

    @Override
    public void send(int rank, int tag, MemorySegment source) {
        run(message("send", tag).to(rank).reading(source, null), () -> members.send(rank, tag, source));
    }

    @Override
    public void send(int rank, int tag, MemorySegment source, Datatype type) {
        run(message("send", tag).to(rank).reading(source, type), () -> members.send(rank, tag, source, type));
    }

    @Override
    public Status receive(int rank, int tag, MemorySegment destination) {
        return get(
                message("receive", tag).from(rank).writing(destination, null),
                () -> members.receive(rank, tag, destination));
    }

    @Override
    public Status receive(int rank, int tag, MemorySegment destination, Datatype type) {
        return get(
                message("receive", tag).from(rank).writing(destination, type),
                () -> members.receive(rank, tag, destination, type));
    }

    @Override
    public Request sendAsync(int rank, int tag, MemorySegment source) {
        return start(
                message("sendAsync", tag).to(rank).reading(source, null), () -> members.sendAsync(rank, tag, source));
    }

    @Override
    public Request sendAsync(int rank, int tag, MemorySegment source, Datatype type) {
        return start(
                message("sendAsync", tag).to(rank).reading(source, type),
                () -> members.sendAsync(rank, tag, source, type));
    }

    @Override
    public Request synchronousSend(int rank, int tag, MemorySegment source) {
        return start(
                message("synchronousSend", tag).to(rank).reading(source, null),
                () -> members.synchronousSend(rank, tag, source));
    }

    @Override
    public Request receiveAsync(int rank, int tag, MemorySegment destination) {
        return start(
                message("receiveAsync", tag).from(rank).writing(destination, null),
                () -> members.receiveAsync(rank, tag, destination));
    }

    @Override
    public Request receiveAsync(int rank, int tag, MemorySegment destination, Datatype type) {
        return start(
                message("receiveAsync", tag).from(rank).writing(destination, type),
                () -> members.receiveAsync(rank, tag, destination, type));
    }

    @Override
    public Message receive(int rank, int tag, SegmentAllocator allocator) {
        return get(message("receive", tag).from(rank), () -> members.receive(rank, tag, allocator));
    }

    @Override
    public Status sendReceive(int to, MemorySegment source, int from, MemorySegment destination, int tag) {
        return get(
                message("sendReceive", tag)
                        .to(to)
                        .reading(source, null)
                        .from(from)
                        .writing(destination, null),
                () -> members.sendReceive(to, source, from, destination, tag));
    }

    @Override
    public Status probe(int rank, int tag) {
        return get(call(Call.Kind.PROBE, "probe"), () -> members.probe(rank, tag));
    }

    @Override
    public Optional<Status> tryProbe(int rank, int tag) {
        return get(call(Call.Kind.PROBE, "tryProbe"), () -> members.tryProbe(rank, tag));
    }

    @Override
    public Subscription subscribe(int rank, int tag, Consumer<Message> handler) {
        requireNonNull(handler);
        Call delivery = call(Call.Kind.DELIVERY, "subscribe");
        return get(
                call(Call.Kind.OTHER, "subscribe"),
                () -> members.subscribe(rank, tag, message -> handler.accept(get(delivery, () -> message))));
    }

    @Override
    public Communicator split(int color, int key) {
        return derive("split", () -> members.split(color, key), scope::child);
    }

    @Override
    public Communicator splitByHost() {
        return derive("splitByHost", members::splitByHost, scope::child);
    }

    @Override
    public Communicator duplicate() {
        return derive("duplicate", members::duplicate, scope::child);
    }

    @Override
    public Communicator subset(int[] chosen, int tag) {
        Call call = call(Call.Kind.OTHER, "subset");
        Communicator subset = get(call, () -> members.subset(chosen, tag));
        return new WatchedCommunicator(watcher, scope.subset(subset, tag, call.site()));
    }

    @Override
    public Communicator shrink() {
        return derive("shrink", members::shrink, scope::shrunk);
    }

    @Override
    public void abort(int exitStatus) {
        run(call(Call.Kind.ABORT, "abort"), () -> members.abort(exitStatus));
    }

    @Override
    public void close() {
        run(call(scope.isWorld() ? Call.Kind.CLOSE_WORLD : Call.Kind.CLOSE_COMMUNICATOR, "close"), members::close);
    }

    private Call message(String name, int tag) {
        return call(Call.Kind.MESSAGE, name).tag(tag);
    }

    private <T extends Window> T create(String name, Supplier<T> body, Wrapping<T> wrapping) {
        Call call = collective(name);
        T window = get(call, () -> {
            T made = body.get();
            call.window = made;
            call.created = scope.child(members, call.site());
            return made;
        });
        return wrapping.wrap(window, watcher, requireNonNull(call.created));
    }

    private Communicator derive(
            String name, Supplier<Communicator> body, BiFunction<Communicator, Site, Scope> naming) {
        Call call = collective(name);
        return new WatchedCommunicator(watcher, naming.apply(get(call, body), call.site()));
    }
}
