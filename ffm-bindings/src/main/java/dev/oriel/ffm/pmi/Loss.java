package dev.oriel.ffm.pmi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.ProtocolException;
import java.util.Base64;

/**
 * A report that the job has lost a rank. It travels to {@code oriel run} as an addition to PMI-1, with no reply.
 *
 * @param cause one line, of a bounded length
 */
public record Loss(int rank, String cause, Kind kind) {
    public enum Kind {
        /** Its process has ended, or it has stopped by itself. */
        GONE,
        /** It was declared dead while its process was running. */
        MUST_END,
        /** It was declared dead, and its process is gone: perhaps killed by a rank whose own report is on its way. */
        DECLARED_AND_GONE,
        /** It closed a communicator, whose other members went on without it. It is still in the job. */
        LEFT_BEHIND,
        /** Its main method has ended by the exception that is the cause. */
        THREW
    }

    public static final String COMMAND = "lost";

    /** Even in Base64, and at three bytes each, these fit a PMI line and one atomic write to a pipe. */
    private static final int MAX_CAUSE_CHARS = 900;

    public Loss {
        char[] line =
                cause.substring(0, Math.min(cause.length(), MAX_CAUSE_CHARS)).toCharArray();
        for (int i = 0; i < line.length; i++) {
            line[i] = Character.isISOControl(line[i]) ? ' ' : line[i];
        }
        cause = new String(line);
    }

    public Loss(int rank, String cause, boolean mustEnd) {
        this(rank, cause, mustEnd ? Kind.MUST_END : Kind.GONE);
    }

    public static Loss parse(PmiLine line) throws ProtocolException {
        try {
            String cause = new String(Base64.getUrlDecoder().decode(line.text("cause")), UTF_8);
            return new Loss(line.number("rank"), cause, Kind.valueOf(line.text("kind")));
        } catch (IllegalArgumentException e) {
            throw new ProtocolException("the report of a loss is damaged");
        }
    }

    public boolean mustEnd() {
        return kind == Kind.MUST_END;
    }

    public String sentence() {
        return "rank " + rank + " is lost: " + cause;
    }

    byte[] toPmiLine() {
        String text = Base64.getUrlEncoder().withoutPadding().encodeToString(cause.getBytes(UTF_8));
        return ("cmd=" + COMMAND + " rank=" + rank + " kind=" + kind + " cause=" + text + "\n").getBytes(UTF_8);
    }
}
