package dev.oriel.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.oriel.Settings;
import dev.oriel.conformance.Command;
import dev.oriel.rdma.NicModel;
import dev.oriel.rdma.SimulatedFabric;
import dev.oriel.runtime.LocalJob;
import dev.oriel.shm.ShmProvider;
import dev.oriel.tcp.TcpProvider;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code oriel verify}, on sound routes and on simulated NICs that are broken in one way each. */
@Timeout(120)
class VerifyTest {
    private final SimulatedFabric fabric = new SimulatedFabric(1);
    private final Set<Boolean> verdicts = ConcurrentHashMap.newKeySet();

    private String verify(int ranks, String setting, String value) {
        Settings settings = Settings.defaults().with(setting, value);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        PrintStream out = new PrintStream(bytes, true, UTF_8);
        LocalJob.run(
                ranks,
                settings,
                List.of(new ShmProvider(), new TcpProvider(), fabric.provider()),
                world -> verdicts.add(new Verification(world, settings, Duration.ofMillis(300), out).run()));
        return bytes.toString(UTF_8);
    }

    private void assertVerdict(boolean passed, String output, String... patterns) {
        assertEquals(Set.of(passed), verdicts, output);
        for (String pattern : patterns) {
            assertTrue(Pattern.compile(pattern).matcher(output).find(), () -> pattern + " is not in:\n" + output);
        }
    }

    @Tag("slow")
    @Test
    void aSoundJobPassesEveryRuleOnEveryRoute() {
        String output = verify(4, "virtual-hosts", "2,1,1:tcp");
        assertVerdict(
                true,
                output,
                "sim_0 port 2: LID \\d+, MTU",
                "locks exclude .* by self, shm, rdma, tcp",
                "#2 +tcp +[.\\d]+ us");
        for (Rule rule : Rule.values()) {
            assertVerdict(true, output, "ok +" + rule.statement);
        }
        fabric.assertHealthy();
    }

    @Test
    void aJobOfOneChecksItself() {
        assertVerdict(true, verify(1, "transport", "auto"), "ok +puts of every size .* by self", "0 warnings");
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({
        "DAMAGES_WRITES,PUT",
        "DAMAGES_READS,GET MESSAGE",
        "READ_PASSES_WRITE,READ_AFTER_WRITE FLUSHED_PUT",
        "SEND_PASSES_WRITE,SEND_AFTER_WRITE",
        "ATOMIC_PASSES_WRITE,ATOMIC_AFTER_WRITE",
        "READ_PASSES_ATOMIC,FLUSHED_ATOMIC",
        "ATOMICS_INTERLEAVE,ATOMICS"
    })
    void aNicThatBreaksARuleFails(NicModel.Defect defect, String rules) {
        fabric.nicOf(1).defects.add(defect);
        String output = verify(2, "transport", "rdma");
        for (String rule : rules.split(" ", -1)) {
            assertVerdict(false, output, "FAILED +" + Rule.valueOf(rule).statement + ".*\\n.*#1 sim_0 port 2");
        }
    }

    @Tag("slow")
    @Test
    void theOneBadHostIsNamed() {
        fabric.nicOf(2).defects.add(NicModel.Defect.DAMAGES_WRITES);
        fabric.nicOf(0).mtu = 5;
        fabric.nicOf(1).mtu = 3;
        fabric.nicOf(2).mtu = 5;
        assertVerdict(
                false,
                verify(3, "transport", "rdma"),
                "FAILED: .puts of every size.* at \\S+#2 sim_0 port 2\\n  Cure: check the error counters",
                "WARNING: the MTU is 4096 on others, but 1024 on \\S+#1 ");
    }

    @Tag("slow")
    @Test
    void aFallbackToTcpAndAHostWithoutAUsableNicFail() {
        fabric.isPartitioned = true;
        fabric.nicOf(2).maxQueuePairs = 0;
        assertVerdict(
                false,
                verify(3, "virtual-hosts", "1,1,1"),
                "TCP took over, between \\S+#0 .* and \\S+#1 ",
                "but not \\S+#2\\n.*oriel info");
    }

    @Tag("slow")
    @Test
    void theUsualMemlockLimitIsEnoughButPointedOut() {
        fabric.lockableBytes = 8 << 20;
        assertVerdict(true, verify(2, "transport", "rdma"), "WARNING: locked memory.*\\n.*ulimit -l");
    }

    @Tag("slow")
    @Test
    void theCommandPassesAcrossProcesses() {
        Command.Result result = Command.oriel(
                        "verify",
                        "-n",
                        "3",
                        "--virtual-hosts",
                        "2,1:tcp",
                        "--time",
                        "0.3 s",
                        "-J-XX:TieredStopAtLevel=1")
                .run();
        assertEquals(0, result.status(), result::toString);
        assertTrue(result.out().getLast().startsWith("Passed"), result::toString);
    }
}
