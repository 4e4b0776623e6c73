package dev.oriel.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.JJJ_Result;

/** A reader that sees a frame's length sees its fragment, and no frame behind it that an earlier lap left. */
@JCStressTest
@Outcome(id = "0, 0, 0", expect = ACCEPTABLE, desc = "Nothing yet")
@Outcome(id = "8, 42, 0", expect = ACCEPTABLE, desc = "The frame, and nothing behind it")
@Outcome(expect = FORBIDDEN, desc = "Bytes of an earlier lap")
@State
public class RingFrameStress {
    private final MemorySegment firstLines = Arena.ofAuto().allocate(128, 64).fill((byte) 1);
    private final Ring writer = new Ring(firstLines);
    private final Ring reader = new Ring(firstLines);

    public RingFrameStress() {
        firstLines.set(JAVA_LONG, 0, 0);
    }

    @Actor
    public void write() {
        firstLines.set(JAVA_LONG, writer.fragmentOffset(), 42);
        writer.publish(Long.BYTES);
    }

    @Actor
    public void read(JJJ_Result seen) {
        long length = reader.peek();
        long fragment = 0;
        long nextLength = 0;
        if (length != 0) {
            fragment = firstLines.get(JAVA_LONG, reader.fragmentOffset());
            reader.consume((int) length);
            nextLength = reader.peek();
        }
        seen.r1 = length;
        seen.r2 = fragment;
        seen.r3 = nextLength;
    }
}
