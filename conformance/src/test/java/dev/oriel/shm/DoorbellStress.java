package dev.oriel.shm;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** A rank that is about to sleep either sees a frame that is sent meanwhile, or has its doorbell rung. */
@JCStressTest
@Outcome(id = "false, (true|false)", expect = ACCEPTABLE, desc = "The owner saw the frame")
@Outcome(id = "true, true", expect = ACCEPTABLE, desc = "The owner sleeps, and the bell rings")
@Outcome(expect = FORBIDDEN, desc = "The owner sleeps through the frame")
@State
public class DoorbellStress {
    private final MemorySegment memory = Arena.ofAuto().allocate(256, 128);
    private final Inbox inbox = new Inbox(memory.asSlice(0, 128), 1);
    private final Ring writer = new Ring(memory.asSlice(128));
    private final Ring reader = new Ring(memory.asSlice(128));

    @Actor
    public void send() {
        writer.publish(Long.BYTES);
        inbox.ringIfArmed();
    }

    @Actor
    public void prepareToSleep(ZZ_Result result) {
        result.r1 = inbox.arm() && reader.peek() == 0;
    }

    @Arbiter
    public void afterwards(ZZ_Result result) {
        result.r2 = inbox.answer();
    }
}
