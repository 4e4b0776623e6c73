package dev.oriel.collective;

import dev.oriel.group.Context;
import dev.oriel.wire.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * One member's steps in an all-reduce that keeps rank order. Consecutive members on one host combine up a binomial
 * tree, the trees' roots by recursive doubling, and the outcome goes back down; so each host uses the network once.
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

    /** In one schedule, a member sends to each partner at most once. */
    record Step(Action action, int member) {
        boolean sends() {
            return action == Action.SEND || action == Action.SWAP_AND_COMBINE;
        }

        boolean receives() {
            return action != Action.SEND;
        }
    }

    private Schedule() {}

    /** The steps of a barrier, which carries no data whose order would matter. */
    static Step[] ofBarrier(Context context) {
        int size = context.size();
        if (size > MAX_FLAT_MEMBERS || !IntStream.range(0, size).allMatch(context::sharesMemoryWith)) {
            return byHosts(context);
        }
        return IntStream.range(1, 2 * size)
                .filter(i -> i != size)
                .mapToObj(i -> new Step(i < size ? Action.SEND : Action.COMBINE, (context.self() + i) % size))
                .toArray(Step[]::new);
    }

    static Step[] byHosts(Context context) {
        Topology topology = context.engine().topology();
        IntUnaryOperator hostOf = member -> topology.hostOf(context.group().rankOf(member));
        int[] roots = IntStream.range(0, context.size())
                .filter(member -> member == 0 || hostOf.applyAsInt(member) != hostOf.applyAsInt(member - 1))
                .toArray();
        if (roots.length == 1) {
            return flat(context);
        }
        int found = Arrays.binarySearch(roots, context.self());
        int tree = found >= 0 ? found : -found - 2;
        int size = (tree + 1 < roots.length ? roots[tree + 1] : context.size()) - roots[tree];
        int place = context.self() - roots[tree];
        List<Step> steps = new ArrayList<>();
        int distance = 1;
        for (; (place & distance) == 0 && place + distance < size; distance *= 2) {
            steps.add(new Step(Action.COMBINE, context.self() + distance));
        }
        if (place == 0) {
            addDoubling(steps, roots, tree);
        } else {
            steps.add(new Step(Action.SEND, context.self() - Integer.lowestOneBit(place)));
            steps.add(new Step(Action.REPLACE, context.self() - Integer.lowestOneBit(place)));
        }
        while ((distance /= 2) > 0) {
            steps.add(new Step(Action.SEND, context.self() + distance));
        }
        return steps.toArray(new Step[0]);
    }

    /** Recursive doubling among all members, nearest first. */
    static Step[] flat(Context context) {
        List<Step> steps = new ArrayList<>();
        addDoubling(steps, IntStream.range(0, context.size()).toArray(), context.self());
        return steps.toArray(new Step[0]);
    }

    /** The first members pair up, so that a power of two remains. */
    private static void addDoubling(List<Step> steps, int[] members, int place) {
        int doubling = Integer.highestOneBit(members.length);
        int pairs = members.length - doubling;
        boolean paired = place < 2 * pairs;
        if (paired && place % 2 == 1) {
            steps.add(new Step(Action.SEND, members[place - 1]));
            steps.add(new Step(Action.REPLACE, members[place - 1]));
            return;
        }
        if (paired) {
            steps.add(new Step(Action.COMBINE, members[place + 1]));
        }
        int own = paired ? place / 2 : place - pairs;
        for (int distance = 1; distance < doubling; distance *= 2) {
            int other = own ^ distance;
            steps.add(new Step(Action.SWAP_AND_COMBINE, members[other < pairs ? 2 * other : other + pairs]));
        }
        if (paired) {
            steps.add(new Step(Action.SEND, members[place + 1]));
        }
    }
}
