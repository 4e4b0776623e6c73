package dev.oriel.window;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.oriel.Window;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.Z_Result;

/** A get that follows a local flush does not pass the get before it. Only a processor that reorders loads can fail this. */
@JCStressTest
@Outcome(id = "true", expect = ACCEPTABLE, desc = "The data was at least as new as the flag")
@Outcome(expect = FORBIDDEN, desc = "The flag was newer than the data")
@State
public class FlagThenDataStress {
    private static final List<Window> WINDOWS = TwoRanks.lockedWindows();
    private static final long FLAG = 0;
    private static final long DATA = Long.BYTES;

    @Actor
    public void writer() {
        Window window = WINDOWS.get(0);
        long next = window.get(0, DATA, JAVA_LONG) + 1;
        window.put(0, DATA, JAVA_LONG, next);
        window.flush(0);
        window.put(0, FLAG, JAVA_LONG, next);
    }

    @Actor
    public void reader(Z_Result ordered) {
        Window window = WINDOWS.get(1);
        long[] flag = {0};
        long[] data = {0};
        window.get(0, FLAG, MemorySegment.ofArray(flag));
        window.flushLocal(0);
        window.get(0, DATA, MemorySegment.ofArray(data));
        window.flushLocal(0);
        ordered.r1 = data[0] >= flag[0];
    }
}
