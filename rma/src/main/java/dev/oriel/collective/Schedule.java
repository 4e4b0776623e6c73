package dev.oriel.collective;

import dev.oriel.group.Context;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * One member's steps in a reduction that keeps the order of a {@link Placement}. The members of each host combine down
 * to a few <i>lanes</i>, which swap with each other. Each lane then does the same across the hosts.
 */
final class Schedule {
    /** Up to this many members on one host all tell each other at once in a barrier, which beats several rounds. */
    private static final int MAX_FLAT_MEMBERS = 8;

    /** What a member does with one partner. */
    enum Action {
        SEND,
        COMBINE,
        SWAP_AND_COMBINE,
        REPLACE
    }

    /**
     * In one schedule, a member sends to each partner at most once. By this step, the partner has combined the operands
     * from the position {@code first} to the one before {@code end}.
     */
    record Step(Action action, int member, int first, int end) {
        Step(Action action, int member) {
            this(action, member, 0, 0);
        }

        boolean sends() {
            return action == Action.SEND || action == Action.SWAP_AND_COMBINE;
        }

        boolean receives() {
            return action != Action.SEND;
        }
    }

    private final List<Step> steps = new ArrayList<>();

    private Schedule() {}

    /** The steps of a barrier, which carries no data whose order would matter. */
    static Step[] ofBarrier(Context context) {
        int size = context.size();
        if (size > MAX_FLAT_MEMBERS || !IntStream.range(0, size).allMatch(context::sharesMemoryWith)) {
            return ofSmallData(context);
        }
        return IntStream.range(1, 2 * size)
                .filter(i -> i != size)
                .mapToObj(i -> new Step(i < size ? Action.SEND : Action.COMBINE, (context.self() + i) % size))
                .toArray(Step[]::new);
    }

    /** One member of each host uses the network, and the outcome goes back the way that the operands came. */
    static Step[] ofSmallData(Context context) {
        Placement placement = Placement.inRankOrder(context);
        List<Step> steps = inwards(placement, context.self(), placement.hosts() == 1 ? context.size() : 1);
        for (Step step : List.copyOf(steps).reversed()) {
            if (step.action != Action.SWAP_AND_COMBINE) {
                steps.add(new Step(step.action == Action.SEND ? Action.REPLACE : Action.SEND, step.member));
            }
        }
        return steps.toArray(new Step[0]);
    }

    /** The way in alone. Each swap halves the data, so the lanes of a host share its traffic and add none. */
    static List<Step> ofLargeData(Placement placement, int self) {
        return inwards(
                placement,
                self,
                IntStream.range(0, placement.hosts())
                        .map(placement::sizeOf)
                        .min()
                        .orElseThrow());
    }

    private static List<Step> inwards(Placement placement, int self, int mostLanes) {
        Schedule schedule = new Schedule();
        int lanes = Integer.highestOneBit(mostLanes);
        int host = placement.hostOf(self);
        int start = placement.startOf(host);
        int lane = schedule.addLevel(
                placement.sizeOf(host),
                placement.positionOf(self) - start,
                lanes,
                place -> placement.memberAt(start + place),
                place -> start + place);
        if (lane >= 0) {
            schedule.addLevel(
                    placement.hosts(),
                    host,
                    Integer.highestOneBit(placement.hosts()),
                    other -> placement.memberAt(
                            placement.startOf(other) + startOfRun(lane, placement.sizeOf(other), lanes)),
                    placement::startOf);
        }
        return schedule.steps;
    }

    /**
     * Cuts some places into runs, whose number is a power of two. Each run combines up a binomial tree, and the trees'
     * roots swap by recursive doubling. Returns this member's run if it is a root, and otherwise -1.
     *
     * @param firstOf the first position whose operands a place holds
     */
    private int addLevel(int places, int own, int runs, IntUnaryOperator memberAt, IntUnaryOperator firstOf) {
        int run = 0;
        while (startOfRun(run + 1, places, runs) <= own) {
            run++;
        }
        int root = startOfRun(run, places, runs);
        int end = startOfRun(run + 1, places, runs);
        for (int distance = 1; distance < end - root; distance *= 2) {
            boolean sends = ((own - root) & distance) != 0;
            int other = sends ? own - distance : own + distance;
            if (other < end) {
                steps.add(new Step(
                        sends ? Action.SEND : Action.COMBINE,
                        memberAt.applyAsInt(other),
                        firstOf.applyAsInt(other),
                        firstOf.applyAsInt(Math.min(other + distance, end))));
            }
            if (sends) {
                return -1;
            }
        }
        for (int distance = 1; distance < runs; distance *= 2) {
            int first = (run ^ distance) & -distance;
            steps.add(new Step(
                    Action.SWAP_AND_COMBINE,
                    memberAt.applyAsInt(startOfRun(run ^ distance, places, runs)),
                    firstOf.applyAsInt(startOfRun(first, places, runs)),
                    firstOf.applyAsInt(startOfRun(first + distance, places, runs))));
        }
        return run;
    }

    /** The first runs are one longer than the rest. */
    private static int startOfRun(int run, int places, int runs) {
        return run * (places / runs) + Math.min(run, places % runs);
    }
}
