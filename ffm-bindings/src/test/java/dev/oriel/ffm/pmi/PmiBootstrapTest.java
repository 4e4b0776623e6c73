package dev.oriel.ffm.pmi;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.function.UnaryOperator;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class PmiBootstrapTest {
    /** Answers rank 0 of 2 as Slurm does, and gives rank 1 the values that rank 0 put. */
    private static final class EchoingLauncher {
        final Map<String, String> values = new HashMap<>();
        final Queue<byte[]> replies = new ArrayDeque<>();
        final UnaryOperator<String> damage;
        int longestCommand;

        EchoingLauncher(UnaryOperator<String> damage) {
            this.damage = damage;
        }

        byte[] echo(byte[] contribution) {
            var channel = new PmiChannel(() -> replies.isEmpty() ? new byte[0] : replies.remove(), this::receive);
            return new PmiBootstrap(channel, 0, 2).exchange(contribution).apply(1);
        }

        void receive(byte[] command) {
            longestCommand = Math.max(longestCommand, command.length);
            try {
                String reply = damage.apply(answer(PmiLine.parse(new String(command, ISO_8859_1).strip())) + "\n");
                replies.add(reply.substring(0, (reply.length() + 1) / 2).getBytes(ISO_8859_1));
                replies.add(reply.substring((reply.length() + 1) / 2).getBytes(ISO_8859_1));
            } catch (IOException e) {
                throw new AssertionError(e);
            }
        }

        String answer(PmiLine line) throws IOException {
            return switch (line.command()) {
                case "init" -> "cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=2";
                case "get_maxes" -> "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024";
                case "get_my_kvsname" -> "cmd=my_kvsname rc=0 kvsname=" + "n".repeat(255);
                case "put" -> {
                    values.put(line.text("key").replace("-1-0-", "-1-1-"), line.text("value"));
                    yield "cmd=put_result rc=0 msg=success";
                }
                case "barrier_in" -> "cmd=barrier_out";
                default -> "cmd=get_result rc=0 value=" + values.get(line.text("key"));
            };
        }
    }

    private static byte[] randomBytes(Random random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    @Property(seed = "1", tries = 200)
    void aContributionOfAnyLengthArrivesInCommandsThatSlurmCanRead(@ForAll @IntRange(max = 5000) int length) {
        byte[] contribution = randomBytes(new Random(length), length);
        var launcher = new EchoingLauncher(reply -> reply);
        assertArrayEquals(contribution, launcher.echo(contribution));
        assertTrue(launcher.longestCommand < 1024);
    }

    @Property(seed = "2", tries = 3000)
    void aDamagedReplyEndsInAResultOrAnErrorThatShowsNoValue(@ForAll long seed) {
        Random random = new Random(seed);
        byte[] secret = randomBytes(random, 900);
        var launcher = new EchoingLauncher(reply -> random.nextInt(6) == 0 ? damaged(reply, random) : reply);
        try {
            var _ = launcher.echo(secret);
        } catch (LauncherException refusal) {
            String encoded = Base64.getUrlEncoder().encodeToString(secret);
            for (Throwable link = refusal; link != null; link = link.getCause()) {
                for (int at = 0; at + 12 <= encoded.length(); at += 12) {
                    assertFalse(link.toString().contains(encoded.substring(at, at + 12)));
                }
            }
        }
    }

    private static String damaged(String line, Random random) {
        int at = random.nextInt(line.length());
        String inserted = switch (random.nextInt(5)) {
            case 0 -> "";
            case 1 -> String.valueOf(" =\n-\0".charAt(random.nextInt(5)));
            case 2 -> "9".repeat(random.nextInt(10_000));
            case 3 -> " rc=" + random.nextInt() + " ";
            default -> new String(randomBytes(random, random.nextInt(20)), ISO_8859_1);
        };
        int resume = random.nextBoolean() ? at : random.nextInt(at, line.length() + 1);
        return line.substring(0, at) + inserted + line.substring(resume);
    }

    @Test
    void aValueThatNeverEndsIsRefused() {
        var launcher = new EchoingLauncher(reply ->
                reply.startsWith("cmd=get_result") ? "cmd=get_result value=+" + "A".repeat(900) + "\n" : reply);
        assertThrows(LauncherException.class, () -> launcher.echo(new byte[1]));
    }
}
