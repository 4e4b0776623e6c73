package dev.oriel.rdma;

import static java.util.Objects.requireNonNull;

import dev.oriel.transport.Link;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The part of a fragment that the receiver has yet to take. A node of a list, so that keeping it takes no heap. */
final class WaitingFragment {
    final MemorySegment memory = Arena.ofAuto().allocate(Link.FRAGMENT_BYTES, Long.BYTES);
    int start;
    int end;

    @Nullable
    WaitingFragment next;

    /** The unused nodes, which all of a rank's links share. */
    static final class Pool {
        private @Nullable WaitingFragment top;

        /** Makes sure that {@link #take} has one to give. */
        void stock() {
            if (top == null) {
                top = new WaitingFragment();
            }
        }

        WaitingFragment take() {
            WaitingFragment taken = requireNonNull(top);
            top = taken.next;
            taken.next = null;
            return taken;
        }

        void giveBack(WaitingFragment fragment) {
            fragment.next = top;
            top = fragment;
        }
    }
}
