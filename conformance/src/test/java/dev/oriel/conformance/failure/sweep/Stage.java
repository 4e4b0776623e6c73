package dev.oriel.conformance.failure.sweep;

import dev.oriel.Communicator;
import dev.oriel.OrielException;
import dev.oriel.Request;
import dev.oriel.Status;
import dev.oriel.conformance.Ranks;
import dev.oriel.conformance.failure.sweep.Strike.Fault;
import dev.oriel.conformance.failure.sweep.Strike.Moment;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.function.Executable;

/** What a {@link Call}'s script works with, on one rank: a communicator, memory, values, and the call itself. */
final class Stage {
    final Communicator team;
    final int rank;
    final int size;
    final int next;
    final int previous;

    /** How many longs a block of data has. */
    final int count;

    final long bytes;
    final Trial trial;

    private final Player player;
    private final Belongings belongings;
    private final Map<String, Object> fixtures = new HashMap<>();

    Stage(Trial trial, Communicator team, Player player, Belongings belongings) {
        this.trial = trial;
        this.team = team;
        this.player = player;
        this.belongings = belongings;
        rank = team.rank();
        size = team.size();
        next = Ranks.next(team);
        previous = Ranks.previous(team);
        count = trial.count;
        bytes = (long) count * Long.BYTES;
    }

    /** Returns 1 in the run that is struck, and more in later ones. */
    int round() {
        return player.round();
    }

    Ramp valuesOf(int member) {
        return valuesOf(member, round());
    }

    Ramp valuesOf(int member, long round) {
        return Ramp.of(trial.seed + 1000 * round + member);
    }

    /** Returns the sum of the values of the ranks below {@code end}. */
    Ramp sumBelow(int end) {
        return IntStream.range(0, end).mapToObj(this::valuesOf).reduce(new Ramp(0, 0, 0), Ramp::plus);
    }

    /** Returns so many blocks of this rank's values, in memory that a strike may close. */
    MemorySegment source(int blocks) {
        return valuesOf(rank).fill(result(blocks));
    }

    /** Returns room for so many blocks, in memory that a strike may close. */
    MemorySegment result(int blocks) {
        return belongings.allocate((long) blocks * count, player.mayLoseMemory());
    }

    /** Returns room for so many blocks, in memory that no strike closes. */
    MemorySegment safe(int blocks) {
        return belongings.allocate((long) blocks * count, false);
    }

    MemorySegment block(MemorySegment segment, int index) {
        return segment.asSlice(index * bytes, bytes);
    }

    /** Returns a path that is the same on all ranks, and that no other trial uses. */
    Path path() {
        return player.folder().resolve(Long.toHexString(trial.seed));
    }

    /** Closes a resource when the trial ends or the rank unwinds. */
    <T extends AutoCloseable> T keep(T resource) {
        if (resource instanceof Communicator communicator) {
            trial.communicators.add(communicator);
        }
        return belongings.keep(resource);
    }

    /** Counts a resource among the memory that a strike closes. */
    <T extends AutoCloseable> T stake(T resource) {
        return belongings.stake(resource);
    }

    /** Makes something in the first round, and returns it in every round. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Each name has one type.
    <T> T once(String name, Supplier<T> maker) {
        if (!fixtures.containsKey(name)) {
            fixtures.put(name, maker.get());
        }
        return (T) fixtures.get(name);
    }

    /** Lets any rank get an exception that the call's Javadoc promises when the struck rank's memory goes. */
    void promise(Class<? extends RuntimeException> type) {
        player.promise(type);
    }

    /** Makes the call under test, once in each run of a script. If it throws on this rank, the script ends here. */
    void call(Executable call) {
        if (!attempt(call)) {
            throw new Player.Abandoned();
        }
    }

    /** Does the same, but goes on, and tells whether the call returned. By then it has ended on all ranks. */
    boolean attempt(Executable call) {
        return player.attempt(call);
    }

    boolean returnedOn(int member) {
        return player.returnedOn(member);
    }

    boolean returnedOnAll() {
        return IntStream.range(0, size).allMatch(this::returnedOn);
    }

    /** Returns whether a rank has unwound in an earlier round. */
    boolean hasLeft(int member) {
        return round() > 1 && member == trial.struck && trial.strike.fault == Fault.UNWIND;
    }

    /** Marks a place in the call where the program has control, and may close its memory or throw. */
    void midway() {
        player.reach(Moment.MIDWAY);
    }

    void inCallback() {
        midway();
        player.reach(Moment.CALLBACK);
    }

    Status await(Request request) {
        midway();
        return resuming(request::await);
    }

    /** Waits outside Oriel, and rethrows the future's exception. */
    <T> T join(CompletableFuture<T> future) throws Throwable {
        midway();
        player.block();
        try {
            return future.join();
        } catch (CompletionException e) {
            throw e.getCause();
        }
    }

    /** Repeats a wait that its Javadoc lets an interrupt end. No other call may respond to one. */
    <T> T resuming(Supplier<T> wait) {
        while (true) {
            try {
                return wait.get();
            } catch (OrielException e) {
                if (!takeInterrupt(e)) {
                    throw e;
                }
            }
        }
    }

    void resume(Runnable wait) {
        var _ = resuming(() -> {
            wait.run();
            return true;
        });
    }

    /** Tells whether the strike's interrupt caused an exception, and if so clears the flag. */
    boolean takeInterrupt(OrielException e) {
        return e.getClass() == OrielException.class && player.takeInterrupt();
    }
}
