package dev.oriel.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.bootstrap.Bootstrap;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/** The steps of start-up. Each is taken by all ranks together, and fails on all or on none. */
record Rounds(Bootstrap bootstrap) {
    private static final int DONE = 0;
    private static final int FAILED = 1;
    private static final int OUT_OF_RESOURCES = 2;

    /** Bytes, and a small number that says what they are. */
    static byte[] tagged(int tag, byte[] bytes) {
        return ByteBuffer.allocate(1 + bytes.length).put((byte) tag).put(bytes).array();
    }

    static byte[] untagged(byte[] bytes) {
        return Arrays.copyOfRange(bytes, 1, bytes.length);
    }

    /** Runs a step and shares its outcome. If it fails anywhere, every rank throws the first rank's cause. */
    List<byte[]> share(Supplier<byte[]> step) {
        byte[] own;
        OrielException failure = null;
        try {
            own = tagged(DONE, step.get());
        } catch (OrielException e) {
            failure = e;
            own = tagged(
                    e instanceof OutOfResourcesException ? OUT_OF_RESOURCES : FAILED,
                    String.valueOf(e.getMessage()).getBytes(UTF_8));
        }
        List<byte[]> all = bootstrap.allGather(own);
        for (int rank = 0; rank < all.size(); rank++) {
            if (all.get(rank)[0] != DONE) {
                String message = cannotJoin() + "on rank " + rank + ", " + new String(untagged(all.get(rank)), UTF_8);
                throw all.get(rank)[0] == OUT_OF_RESOURCES
                        ? new OutOfResourcesException(message, failure)
                        : new OrielException(message, failure);
            }
        }
        return all.stream().map(Rounds::untagged).toList();
    }

    /** The start of a message, which goes on with the cause. */
    String cannotJoin() {
        return "Rank " + bootstrap.rank() + " cannot join the job: ";
    }
}
