package dev.oriel.window.memory;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.Route;
import dev.oriel.datatype.Element;
import dev.oriel.datatype.Reductions;
import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Wait;
import dev.oriel.transport.DirectLink;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One operation on one long, built from the card's fetch-and-add and compare-and-swap, in steps that never wait. */
public final class CardAtomic {
    private static final long LOOPBACK_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final DirectLink link;
    private final MemorySegment old = Arena.ofAuto().allocate(JAVA_LONG);
    private long address;
    private int key;
    private @Nullable Op op;
    private long operand;
    private long expected;
    private boolean posted;
    private long completesAt;

    public CardAtomic(DirectLink link) {
        this.link = link;
    }

    /**
     * For this rank's own part, or null if no member would use its card. A card's atomics are not atomic against a
     * CPU's, so if anyone uses the card, everyone must.
     */
    public static @Nullable CardAtomic onOwnPart(Context context) {
        if (!isUsedOnOwnPart(context)) {
            return null;
        }
        DirectLink loopback = context.engine().registry().loopback();
        try (Wait wait = context.await("its card to connect to itself", -1)) {
            while (!loopback.isConnected()) {
                if (wait.hasLasted(LOOPBACK_PATIENCE_NANOS)) {
                    throw new OrielException("the card cannot reach itself. Create the window without LONG_ATOMICS");
                }
                wait.pauseBriefly();
            }
        }
        return new CardAtomic(loopback);
    }

    /** Whether this rank's card has atomics, and some member reaches it. */
    public static boolean isUsedOnOwnPart(Context context) {
        Engine engine = context.engine();
        IntPredicate usesCard =
                member -> engine.topology().routeTo(context.group().rankOf(member)) == Route.RDMA;
        return engine.registry().hasAtomics()
                && IntStream.range(0, context.size()).anyMatch(usesCard);
    }

    public boolean isBroken() {
        return !link.isConnected();
    }

    /** Without an operator it is a compare-and-exchange; with one, the expected value is only a first guess. */
    public void start(long address, int key, @Nullable Op op, long operand, long expected) {
        this.address = address;
        this.key = key;
        this.op = op;
        this.operand = operand;
        this.expected = expected;
        posted = false;
        // A card may reorder atomics, so earlier ones finish first.
        completesAt = link.busyUntil();
    }

    /** Returns true once the card has answered. */
    public boolean advance() {
        if (link.completed() < completesAt) {
            return false;
        }
        boolean adds = op == Op.SUM || op == Op.NO_OP;
        if (posted) {
            if (adds || op == null || result() == expected) {
                return true;
            }
            expected = result();
        }
        if (adds) {
            posted = link.tryFetchAdd(address, key, op == Op.SUM ? operand : 0, old);
        } else {
            long value = op == null ? operand : Reductions.combine(op, Element.LONG, expected, operand);
            posted = link.tryCompareSwap(address, key, expected, value, old);
        }
        if (posted) {
            completesAt = link.posted();
        }
        return false;
    }

    /** The card answers before its store lands. This asks for that, and tells whether it has happened. */
    public boolean hasLanded() {
        return link.tryFlush() && link.completed() == link.posted();
    }

    public long result() {
        return old.get(JAVA_LONG, 0);
    }
}
