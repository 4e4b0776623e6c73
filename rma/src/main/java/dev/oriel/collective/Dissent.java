package dev.oriel.collective;

import dev.oriel.Op;
import dev.oriel.OrielException;
import dev.oriel.datatype.Element;
import dev.oriel.group.Context;
import org.jspecify.annotations.Nullable;

/** Finds two members whose calls disagree. All members know that some do, so all come here and get the same text. */
final class Dissent {
    private final Context context;
    private final Collectives collectives;

    Dissent(Context context, Collectives collectives) {
        this.context = context;
        this.collectives = collectives;
    }

    /** Takes what this member passed, in words that are equal where the calls agree. */
    RuntimeException ofCalls(String call, String own) {
        String first = collectives.broadcast(0, own);
        String other = lowest(own.equals(first) ? null : "rank " + context.self() + " called " + own);
        return collectives.onAll(new OrielException(context.cannot(call) + "the members disagree: rank 0 called "
                + first + ", and " + other + ". All must make the same collective calls in the same order"));
    }

    /** Takes this member's finding, if it has one. */
    RuntimeException ofSizes(String call, @Nullable String finding) {
        return collectives.onAll(new OrielException(
                context.cannot(call) + "the members disagree: " + lowest(finding) + ". Pass the same size on both"));
    }

    static @Nullable String mismatch(int from, long sent, int to, long expected) {
        return sent == expected
                ? null
                : "rank " + from + " sends " + sent + " bytes to rank " + to + ", which expects " + expected;
    }

    private String lowest(@Nullable String text) {
        long speaker = collectives.allReduce(text == null ? context.size() - 1 : context.self(), Element.LONG, Op.MIN);
        return collectives.broadcast((int) speaker, text == null ? "another differs" : text);
    }
}
