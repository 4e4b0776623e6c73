package dev.oriel.bootstrap;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.ProtocolException;
import java.util.Base64;

/**
 * One rank's word that a rank is lost to the job. It travels to {@code oriel run} as an addition to PMI-1, with no reply.
 *
 * @param cause one line, of a bounded length
 * @param mustEnd whether the rank was declared dead while its process was running
 */
public record Loss(int rank, String cause, boolean mustEnd) {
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

    public static Loss parse(PmiLine line) throws ProtocolException {
        try {
            String cause = new String(Base64.getUrlDecoder().decode(line.text("cause")), UTF_8);
            return new Loss(line.number("rank"), cause, line.number("end") != 0);
        } catch (IllegalArgumentException e) {
            throw new ProtocolException("the cause of a loss is damaged");
        }
    }

    public String sentence() {
        return "rank " + rank + " is lost: " + cause;
    }

    byte[] toPmiLine() {
        String text = Base64.getUrlEncoder().withoutPadding().encodeToString(cause.getBytes(UTF_8));
        return ("cmd=" + COMMAND + " rank=" + rank + " end=" + (mustEnd ? 1 : 0) + " cause=" + text + "\n")
                .getBytes(UTF_8);
    }
}
