package dev.oriel.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.ffm.pmi.Bootstrap;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.IntFunction;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RoundsTest {
    private static final int RANKS_PER_HOST = 64;
    private static final int BYTES_PER_PMI_REQUEST = 500;

    /** Keeps what each rank published. A rank that needs what is not there yet throws, and starts again later. */
    private static final class Replayed implements Bootstrap {
        final byte[][][] published;
        final int rank;
        int exchanges;
        int requests;

        Replayed(byte[][][] published, int rank) {
            this.published = published;
            this.rank = rank;
        }

        @Override
        public int rank() {
            return rank;
        }

        @Override
        public int size() {
            return published[0].length;
        }

        @Override
        public IntFunction<byte[]> exchange(byte[] contribution) {
            byte[][] all = published[exchanges++];
            all[rank] = contribution;
            return owner -> {
                if (all[owner] == null) {
                    throw new IllegalStateException("too early");
                }
                requests += 1 + all[owner].length / BYTES_PER_PMI_REQUEST;
                return all[owner];
            };
        }

        @Override
        public void finish() {}

        @Override
        public void abort(int exitStatus) {}
    }

    @ParameterizedTest
    @ValueSource(ints = {256, 4096})
    void aRankLearnsOfAllHostsInAFewRequestsAndFetchesOnlyTheAddressesThatItUses(int size) {
        byte[][][] published = new byte[2][size][];
        List<Integer> early = new ArrayList<>();
        for (int rank = size - 1; rank >= 0; rank--) {
            try {
                var _ = share(new Replayed(published, rank));
            } catch (IllegalStateException tooEarly) {
                early.add(rank);
            }
        }
        assertEquals(size - 1, early.size());

        Replayed launcher = new Replayed(published, 7);
        Rounds.Contributions contributions = share(launcher);
        for (int rank = 0; rank < size; rank++) {
            assertArrayEquals(contributionOf(rank).news(), contributions.news().get(rank));
        }
        assertArrayEquals(
                contributionOf(size - 1).address(), contributions.addresses().apply(size - 1));
        assertTrue(launcher.requests <= 12, launcher.requests + " requests");
    }

    private static Rounds.Contributions share(Bootstrap launcher) {
        return new Rounds(launcher).share(() -> contributionOf(launcher.rank()));
    }

    private static Rounds.Contribution contributionOf(int rank) {
        String host = "node" + rank / RANKS_PER_HOST;
        byte[] address = new byte[40];
        new Random(rank).nextBytes(address);
        return new Rounds.Contribution((host + UUID.nameUUIDFromBytes(host.getBytes(UTF_8))).getBytes(UTF_8), address);
    }
}
