package dev.oriel.runtime;

import com.sun.management.HotSpotDiagnosticMXBean;
import dev.oriel.wire.Events;
import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.IntStream;

/** Warns of JVM flags under which a rank that only computes could be declared dead. */
final class LoopSafepoints {
    private LoopSafepoints() {}

    /** The first rank without a watchdog speaks for all, and only if some rank cannot see that it uses CPU time. */
    static void warnIfMissing(int self, List<Introduction> ranks) {
        Machine own = ranks.get(self).machine();
        boolean speaks = !ranks.get(self).hasWatchdog()
                && IntStream.range(0, self).allMatch(rank -> ranks.get(rank).hasWatchdog());
        boolean isHidden = ranks.stream()
                .map(Introduction::machine)
                .anyMatch(other -> !other.kernel().equals(own.kernel())
                        || !other.container().equals(own.container()));
        if (speaks && isHidden && areMissing()) {
            Events.log(
                    self,
                    Level.WARNING,
                    "has no safepoints in counted loops, so a loop that outlasts failure-timeout could get"
                            + " it declared dead. Start it with oriel exec, or add -XX:+UseCountedLoopSafepoints -XX:LoopStripMiningIter=1000",
                    null);
        }
    }

    private static boolean areMissing() {
        try {
            return ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .getVMOption("UseCountedLoopSafepoints")
                    .getValue()
                    .equals("false");
        } catch (IllegalArgumentException noSuchFlag) {
            // It belongs to HotSpot's optimising compiler.
            return false;
        }
    }
}
