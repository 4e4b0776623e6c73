package dev.oriel.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.OrielException;
import dev.oriel.OutOfResourcesException;
import dev.oriel.bootstrap.Bootstrap;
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
 * <p>A launcher answers one request at a time, so no rank but the first asks it about all others. What all must know
 * differs little between ranks, and rank 0 publishes it compressed. The rest is fetched when it is needed.
 */
record Rounds(Bootstrap bootstrap) {
    static final byte[] NOTHING = {};

    private static final byte DONE = 0;
    private static final byte FAILED = 1;
    private static final byte OUT_OF_RESOURCES = 2;
    /** The outcome, and the length of the news. */
    private static final int HEAD_BYTES = 1 + Integer.BYTES;

    /** One rank's news for all, and its address for those who ask. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Offer(byte[] news, byte[] address) {}

    record Offers(List<byte[]> news, IntFunction<byte[]> addresses) {}

    /** Runs a step and shares its outcome. If it fails anywhere, every rank throws the first rank's cause. */
    Offers share(Supplier<Offer> step) {
        byte[] own;
        OrielException failure = null;
        try {
            own = encode(DONE, step.get());
        } catch (OrielException e) {
            failure = e;
            byte[] cause = String.valueOf(e.getMessage()).getBytes(UTF_8);
            own = encode(e instanceof OutOfResourcesException ? OUT_OF_RESOURCES : FAILED, new Offer(cause, NOTHING));
        }
        IntFunction<byte[]> offers = bootstrap.exchange(own);
        ByteBuffer digest = spread(offers);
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
        return new Offers(news, rank -> addressIn(offers.apply(rank)));
    }

    /** A step with no outcome but its success. */
    void run(Runnable step) {
        var _ = share(() -> {
            step.run();
            return new Offer(NOTHING, NOTHING);
        });
    }

    /** The start of a message, which goes on with the cause. */
    String cannotJoin() {
        return "Rank " + bootstrap.rank() + " cannot join the job: ";
    }

    /** Gives all ranks the offers without their addresses, as far as the first that failed. */
    private ByteBuffer spread(IntFunction<byte[]> offers) {
        try {
            byte[] packed = bootstrap
                    .exchange(bootstrap.rank() == 0 ? pack(offers) : NOTHING)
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

    private byte[] pack(IntFunction<byte[]> offers) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new DeflaterOutputStream(packed)) {
            boolean done = true;
            for (int rank = 0; done && rank < bootstrap.size(); rank++) {
                byte[] offer = offers.apply(rank);
                out.write(offer, 0, endOfNews(offer));
                done = offer[0] == DONE;
            }
        }
        return packed.toByteArray();
    }

    private static byte[] encode(byte outcome, Offer offer) {
        return ByteBuffer.allocate(HEAD_BYTES + offer.news.length + offer.address.length)
                .put(outcome)
                .putInt(offer.news.length)
                .put(offer.news)
                .put(offer.address)
                .array();
    }

    private static int endOfNews(byte[] offer) {
        return HEAD_BYTES + ByteBuffer.wrap(offer).getInt(1);
    }

    private static byte[] addressIn(byte[] offer) {
        return Arrays.copyOfRange(offer, endOfNews(offer), offer.length);
    }
}
