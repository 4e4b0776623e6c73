package dev.oriel.group;

import java.util.ArrayList;
import java.util.List;

/** A binary tree over a context's members, mended around those that this rank knows to be dead. */
public record SurvivorTree(Context context) {
    public static final int NONE = -1;

    /** The nearest living ancestor; without one, the lowest living member, which is the root. */
    public int parent() {
        for (int ancestor = context.self(); ancestor > 0; ) {
            ancestor = (ancestor - 1) / 2;
            if (!context.isDead(ancestor)) {
                return ancestor;
            }
        }
        int root = context.deadMembers().nextClearBit(0);
        return root == context.self() ? NONE : root;
    }

    public List<Integer> children() {
        List<Integer> children = new ArrayList<>();
        if (parent() == NONE && context.self() != 0) {
            addNearestLiving(0, children);
            children.remove(Integer.valueOf(context.self()));
        }
        addNearestLiving(2 * context.self() + 1, children);
        addNearestLiving(2 * context.self() + 2, children);
        return children;
    }

    private void addNearestLiving(int member, List<Integer> found) {
        if (member < context.size() && context.isDead(member)) {
            addNearestLiving(2 * member + 1, found);
            addNearestLiving(2 * member + 2, found);
        } else if (member < context.size()) {
            found.add(member);
        }
    }
}
