package dev.oriel.conformance.failure;

import static dev.oriel.Communicator.ANY_SOURCE;
import static dev.oriel.conformance.Checks.eventually;
import static dev.oriel.conformance.Data.assertLongs;
import static dev.oriel.conformance.Data.longs;
import static dev.oriel.conformance.Data.zeros;
import static dev.oriel.conformance.Ranks.everyone;
import static dev.oriel.conformance.Ranks.last;
import static dev.oriel.conformance.Ranks.next;
import static dev.oriel.conformance.Ranks.previous;
import static dev.oriel.conformance.Threads.dawdle;
import static dev.oriel.conformance.Threads.inParallel;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Communicator;
import dev.oriel.Op;
import dev.oriel.RevokedException;
import dev.oriel.Window;
import dev.oriel.conformance.OnEveryTransport;
import dev.oriel.conformance.Operations;
import dev.oriel.conformance.Scale;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.function.Executable;

/** Revoking, agreeing and shrinking while all ranks live. */
class RevocationTest {
    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {2, 3, 5})
    void aRevocationFailsAllThatIsPendingOrTriedLater(Communicator world) throws InterruptedException {
        try (Communicator members = world.duplicate();
                Window fenced = members.allocate(8);
                Window posted = members.allocate(8);
                Window locked = members.allocate(8)) {
            locked.local().set(JAVA_LONG, 0, 6);
            if (members.rank() == 0) {
                locked.lockExclusive(0);
            }
            world.barrier();
            List<Executable> waits = List.of(
                    members::barrier,
                    fenced::fence,
                    () -> members.receive(ANY_SOURCE, 1, zeros(8)),
                    () -> members.probe(0, 1),
                    () -> members.send(0, 2, zeros(1 << 20)),
                    () -> members.receiveAsync(0, 3, zeros(8)).await(),
                    () -> posted.exchange(0).close(),
                    () -> locked.lockShared(0),
                    () -> locked.awaitSignal(0, 1));
            if (members.rank() == 0) {
                dawdle();
                assertFalse(members.isRevoked());
                members.revoke();
                members.revoke();
            } else {
                inParallel(
                        Thread.ofVirtual(),
                        waits.size(),
                        i -> assertThrows(RevokedException.class, waits.get(i), "wait " + i));
            }
            assertTrue(members.isRevoked());
            waits.forEach(call -> assertThrows(RevokedException.class, call));
            assertThrows(RevokedException.class, () -> members.send(0, 0, longs(1)));
            assertThrows(RevokedException.class, () -> members.allocate(8));
            assertThrows(RevokedException.class, members::duplicate);
            Operations.assertAllThrow(RevokedException.class, locked, 0);
            assertLongs(locked.local(), 6);
            world.barrier();
        }
    }

    @OnEveryTransport
    void aRevocationDropsMessagesButSparesOtherCommunicators(Communicator world) {
        try (Communicator parent = world.duplicate();
                Communicator child = parent.duplicate();
                Window window = child.allocate(8)) {
            parent.send(next(parent), 0, longs(1));
            parent.probe(previous(parent), 0);
            world.barrier();
            if (parent.rank() == last(parent)) {
                parent.revoke();
            }
            eventually(parent::isRevoked);
            assertThrows(RevokedException.class, () -> parent.receive(previous(parent), 0, zeros(8)));
            window.fence();
            window.put(next(child), 0, JAVA_LONG, 1);
            window.fence();
            assertLongs(window.local(), 1);
            assertFalse(child.isRevoked() || world.isRevoked());
        }
    }

    @OnEveryTransport(ranks = {1, 2, 3, 5, 8})
    void anAgreementIsTheAndOfTheVotesAlsoWhenRevoked(Communicator world) {
        try (Communicator members = world.duplicate()) {
            for (int round = 0; round < 2; round++) {
                assertTrue(members.agree(true));
                for (int against : everyone(members)) {
                    assertFalse(members.agree(members.rank() != against));
                }
                members.revoke();
            }
            assertArrayEquals(new int[0], members.acknowledgeFailures());
        }
    }

    @Tag(Scale.ESSENTIAL)
    @OnEveryTransport(ranks = {2, 3, 5})
    void aMemberThatShrinksVotesFalseInTheAgreementThatItSkipped(Communicator world) {
        for (int skipper : new int[] {0, last(world)}) {
            try (Communicator members = world.duplicate()) {
                if (members.rank() == skipper) {
                    members.revoke();
                } else {
                    assertFalse(members.agree(true));
                }
                try (Communicator survivors = members.shrink()) {
                    assertEquals(world.rank(), survivors.rank());
                    assertFalse(survivors.isRevoked());
                    assertEquals(world.size(), survivors.allReduce(1, Op.SUM));
                }
            }
        }
    }
}
