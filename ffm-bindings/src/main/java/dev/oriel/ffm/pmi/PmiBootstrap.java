package dev.oriel.ffm.pmi;

import dev.oriel.ffm.libc.UnixSocket;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.util.Base64;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** The PMI-1 client, for {@code oriel run}, {@code srun --mpi=pmi2} and MPICH's {@code mpiexec}. */
final class PmiBootstrap implements Bootstrap {
    /** Slurm reads a command with one call of 1,024 bytes, whatever length of value it advertises. */
    private static final int MAX_COMMAND_CHARS = 1000;

    private static final int MAX_STORE_NAME_CHARS = 256;
    private static final int MIN_VALUE_CHARS = 16;
    private static final int MAX_GATHERED_CHARS = 1 << 20;

    // A contribution travels in pieces, each led by one of these.
    private static final String MORE = "+";
    private static final String LAST = ".";

    private final PmiChannel channel;
    private final int rank;
    private final int size;
    private final String store;
    private final int maxValueChars;
    private int round;
    private boolean awaitsReply;
    private @Nullable UnixSocket lossReports;

    PmiBootstrap(PmiChannel channel, int rank, int size) {
        this.channel = channel;
        this.rank = rank;
        this.size = size;
        try {
            // Slurm matches this line against a fixed pattern.
            ask("cmd=init pmi_version=1 pmi_subversion=1", "response_to_init");
            // The advertised length counts a terminating zero.
            maxValueChars = Math.max(0, ask("cmd=get_maxes", "maxes").number("vallen_max")) - 1;
            store = ask("cmd=get_my_kvsname", "my_kvsname").text("kvsname");
            if (maxValueChars < MIN_VALUE_CHARS || store.length() > MAX_STORE_NAME_CHARS) {
                throw new ProtocolException("the launcher's limits leave no room for values");
            }
        } catch (IOException e) {
            throw new LauncherException(
                    "rank " + rank + " cannot reach its launcher: " + e.getMessage()
                            + ". Only the process that the launcher started can join, and only once",
                    e);
        }
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public synchronized IntFunction<byte[]> exchange(byte[] contribution) {
        int number = ++round;
        try {
            publish(contribution);
            ask("cmd=barrier_in", "barrier_out");
            return owner -> owner == rank ? contribution : get(number, owner);
        } catch (IOException e) {
            throw new LauncherException("rank " + rank + " cannot join the job: " + e.getMessage(), e);
        }
    }

    private synchronized byte[] get(int number, int owner) {
        try {
            return fetch(number, owner);
        } catch (IOException e) {
            throw new LauncherException(
                    "rank " + rank + " cannot get rank " + owner + "'s address from the launcher: " + e.getMessage(),
                    e);
        }
    }

    private void publish(byte[] contribution) throws IOException {
        String rest = Base64.getUrlEncoder().withoutPadding().encodeToString(contribution);
        int piece = 0;
        do {
            String command = "cmd=put " + place(round, rank, piece++) + " value=";
            int room = Math.min(maxValueChars, MAX_COMMAND_CHARS - command.length()) - MORE.length();
            int chars = Math.min(room, rest.length());
            ask(command + (chars < rest.length() ? MORE : LAST) + rest.substring(0, chars), "put_result");
            rest = rest.substring(chars);
        } while (!rest.isEmpty());
    }

    private byte[] fetch(int number, int owner) throws IOException {
        StringBuilder text = new StringBuilder();
        String value;
        int piece = 0;
        do {
            value = ask("cmd=get " + place(number, owner, piece++), "get_result")
                    .text("value");
            boolean continues = value.startsWith(MORE) && value.length() > 1 && text.length() < MAX_GATHERED_CHARS;
            if (!continues && !value.startsWith(LAST)) {
                throw damaged(owner);
            }
            text.append(value, 1, value.length());
        } while (value.startsWith(MORE));
        try {
            return Base64.getUrlDecoder().decode(text.toString());
        } catch (IllegalArgumentException showsPartOfTheValue) {
            throw damaged(owner);
        }
    }

    private static ProtocolException damaged(int owner) {
        return new ProtocolException("the launcher's copy of rank " + owner + "'s address is damaged");
    }

    private String place(int number, int owner, int piece) {
        return "kvsname=" + store + " key=oriel-" + number + "-" + owner + "-" + piece;
    }

    private PmiLine ask(String command, String expectedReply) throws IOException {
        if (awaitsReply) {
            throw new ProtocolException("an error broke off an earlier request");
        }
        awaitsReply = true;
        channel.write(command);
        PmiLine reply = channel.read();
        awaitsReply = false;
        if (!reply.command().equals(expectedReply)) {
            throw new ProtocolException("the launcher's reply is not " + expectedReply);
        }
        if (reply.has(PmiLine.ABSENT_RANK)) {
            throw new IOException("rank " + reply.number(PmiLine.ABSENT_RANK)
                    + " ended before it had joined; every rank must call Oriel.join()");
        }
        if (reply.has("rc") && reply.number("rc") != 0) {
            throw new IOException("the launcher's " + expectedReply + " reports error " + reply.number("rc"));
        }
        return reply;
    }

    @Override
    public synchronized void finish() {
        try {
            ask("cmd=finalize", "finalize_ack");
        } catch (IOException launcherGone) {
            // The program's work is done, and there is no one left to tell.
        }
    }

    /** Turns on the reports of losses. Only {@code oriel run} takes them, on the socket that carries the channel. */
    PmiBootstrap reportingLossesTo(UnixSocket launcher) {
        lossReports = launcher;
        return this;
    }

    @Override
    public boolean reportLoss(Loss loss) {
        if (lossReports != null) {
            lossReports.offer(loss.toPmiLine());
        }
        return lossReports != null;
    }

    @Override
    public void abort(int exitStatus) {
        Abort.through(() -> requestAbort(exitStatus), exitStatus);
    }

    private void requestAbort(int exitStatus) {
        try {
            channel.write("cmd=abort exitcode=" + exitStatus);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
