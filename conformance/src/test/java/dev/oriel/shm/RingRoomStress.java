package dev.oriel.shm;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.oriel.transport.Link;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZZ_Result;

/** A writer that is about to sleep on a full ring either sees the room that the reader makes, or is woken. */
@JCStressTest
@Outcome(id = "true, (true|false), true", expect = ACCEPTABLE, desc = "The writer saw the room")
@Outcome(id = "false, true, true", expect = ACCEPTABLE, desc = "The reader wakes it")
@Outcome(expect = FORBIDDEN, desc = "The writer sleeps beside room")
@State
public class RingRoomStress {
    private final MemorySegment memory = Arena.ofAuto().allocate(Ring.BYTES, 64);
    private final Ring writer = new Ring(memory);
    private final Ring reader = new Ring(memory);

    /** Leaves the ring one frame short of having room. */
    public RingRoomStress() {
        while (writer.hasRoom()) {
            writer.publish(Link.FRAGMENT_BYTES);
        }
    }

    @Actor
    public void prepareToSleep(ZZZ_Result result) {
        writer.askForRoom();
        result.r1 = writer.hasRoom();
    }

    @Actor
    public void makeRoom(ZZZ_Result result) {
        result.r2 = reader.consume(Link.FRAGMENT_BYTES);
    }

    @Arbiter
    public void afterwards(ZZZ_Result result) {
        result.r3 = writer.hasRoom();
    }
}
