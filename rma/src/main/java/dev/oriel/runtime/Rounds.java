package dev.oriel.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.ffm.linux.ShortageException;
import dev.oriel.ffm.pmi.Bootstrap;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * The steps of start-up. Each is taken by all ranks together, and fails on all or on none.
 *
 * <p>A launcher answers one request at a time, so only rank 0 asks it about all ranks. It publishes what all must know,
 * compressed, since that differs little between ranks. An address is fetched when it is needed.
 */
record Rounds(Bootstrap bootstrap) {
    static final byte[] NOTHING = {};

    private static final byte DONE = 0;
    private static final byte FAILED = 1;
    private static final byte OUT_OF_RESOURCES = 2;
    /** The outcome, and the length of the news. */
    private static final int HEAD_BYTES = 1 + Integer.BYTES;

    /** What a rank gives in one step. All ranks get its {@code news}, and only those that ask get its address. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Contribution(byte[] news, byte[] address) {}

    record Contributions(List<byte[]> news, IntFunction<byte[]> addresses) {}

    /** Runs a step and shares its outcome. If it fails anywhere, every rank throws the first rank's cause. */
    Contributions share(Supplier<Contribution> step) {
        byte[] own;
        RuntimeException failure = null;
        try {
            own = encode(DONE, step.get());
        } catch (OrielException | ShortageException e) {
            failure = e;
            byte[] cause = String.valueOf(e.getMessage()).getBytes(UTF_8);
            boolean isShortage = e instanceof OutOfResourcesException || e instanceof ShortageException;
            own = encode(isShortage ? OUT_OF_RESOURCES : FAILED, new Contribution(cause, NOTHING));
        }
        IntFunction<byte[]> contributions = bootstrap.exchange(own);
        ByteBuffer digest = spread(contributions);
        List<byte[]> news = new ArrayList<>();
        while (digest.hasRemaining()) {
            byte outcome = digest.get();
            byte[] next = new byte[digest.getInt()];
            digest.get(next);
            if (outcome != DONE) {
                String message = cannotJoin() + "on rank " + news.size() + ", " + new String(next, UTF_8);
                throw outcome == OUT_OF_RESOURCES
                        ? new OutOfResourcesException(message, failure)
                        : new OrielException(message, failure);
            }
            news.add(next);
        }
        return new Contributions(news, rank -> addressIn(contributions.apply(rank)));
    }

    /** A step with no outcome but its success. */
    void run(Runnable step) {
        var _ = share(() -> {
            step.run();
            return new Contribution(NOTHING, NOTHING);
        });
    }

    /** The start of an exception's message, to which the caller appends the cause. */
    String cannotJoin() {
        return "Rank " + bootstrap.rank() + " cannot join the job: ";
    }

    /** Gives all ranks the contributions without their addresses, as far as the first that failed. */
    private ByteBuffer spread(IntFunction<byte[]> contributions) {
        try {
            byte[] packed = bootstrap
                    .exchange(bootstrap.rank() == 0 ? pack(contributions) : NOTHING)
                    .apply(0);
            try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(packed))) {
                return ByteBuffer.wrap(in.readAllBytes());
            }
        } catch (IOException e) {
            throw new OrielException(
                    cannotJoin() + "it cannot read what rank 0 published. Install one version of Oriel on all hosts",
                    e);
        }
    }

    private byte[] pack(IntFunction<byte[]> contributions) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new DeflaterOutputStream(packed)) {
            boolean done = true;
            for (int rank = 0; done && rank < bootstrap.size(); rank++) {
                byte[] contribution = contributions.apply(rank);
                out.write(contribution, 0, endOfNews(contribution));
                done = contribution[0] == DONE;
            }
        }
        return packed.toByteArray();
    }

    private static byte[] encode(byte outcome, Contribution contribution) {
        return ByteBuffer.allocate(HEAD_BYTES + contribution.news.length + contribution.address.length)
                .put(outcome)
                .putInt(contribution.news.length)
                .put(contribution.news)
                .put(contribution.address)
                .array();
    }

    private static int endOfNews(byte[] contribution) {
        return HEAD_BYTES + ByteBuffer.wrap(contribution).getInt(1);
    }

    private static byte[] addressIn(byte[] contribution) {
        return Arrays.copyOfRange(contribution, endOfNews(contribution), contribution.length);
    }
}
