package dev.oriel.window;

import dev.oriel.Epoch;
import dev.oriel.Exposure;

/** The handles that users close. Each is new, and small enough for the JIT to keep off the heap. */
final class Epochs {
    private Epochs() {}

    static final class Locked implements Epoch {
        private final Locks locks;
        private final int member;
        private final int flags;
        private boolean closed;

        Locked(Locks locks, int member, int flags) {
            this.flags = flags;
            this.locks = locks;
            this.member = member;
        }

        @Override
        public void close() {
            if (closeOnce()) {
                locks.unlock(member, flags);
            }
        }

        /** The monitor goes away with the allocation, unless the handle is shared. */
        private synchronized boolean closeOnce() {
            boolean first = !closed;
            closed = true;
            return first;
        }
    }

    record Started(Neighbours neighbours, long serial) implements Epoch {
        @Override
        public void close() {
            neighbours.end(serial);
        }
    }

    record Posted(Neighbours neighbours, long serial) implements Exposure {
        @Override
        public boolean test() {
            return neighbours.test(serial);
        }

        @Override
        public void close() {
            neighbours.end(serial);
        }
    }
}
