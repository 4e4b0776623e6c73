package dev.oriel.check.race;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.Window;
import dev.oriel.check.order.ControlMessages;
import dev.oriel.check.order.Findings;
import dev.oriel.check.order.HappensBefore;
import dev.oriel.check.order.VectorClock;
import dev.oriel.watch.Buffer;
import dev.oriel.watch.Call;
import dev.oriel.watch.Scope;
import java.lang.foreign.MemorySegment;
import java.net.URLDecoder;
import java.security.CodeSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One rank's race detector. It is told of each call on a window, and of each load and store. */
public final class RaceDetector {
    public final BusyBuffers buffers;

    final VectorClock clock;
    final HappensBefore happensBefore;
    final Findings findings;
    final ShadowMemories shadows;
    final IntSupplier failures;

    private final WindowMemory memory = new WindowMemory();
    private final Map<Scope, WindowCalls> windows = new ConcurrentHashMap<>();

    /** @param failures grows with each failure that this rank learns of */
    public RaceDetector(
            ControlMessages control,
            VectorClock clock,
            HappensBefore happensBefore,
            Findings findings,
            IntSupplier failures) {
        this.clock = clock;
        this.happensBefore = happensBefore;
        this.findings = findings;
        this.failures = failures;
        shadows = new ShadowMemories(control, clock, findings);
        buffers = new BusyBuffers(clock, findings);
        AccessHooks.add(this);
        if (!AccessHooks.areInstalled && clock.now().rank() == 0) {
            findings.warn(AccessHooks.class, () -> """
                    loads and stores that are not watched:
                        this JVM runs without Oriel's agent, so the check sees only Oriel's calls, and misses most races
                      Start java with -javaagent:%s, and Oriel on the class path. For Maven, see docs/debugging.md""".formatted(agentJar()));
        }
    }

    public void open(Scope scope, Window window, boolean isAllocated) {
        OriginLog log = new OriginLog(this, scope);
        windows.put(scope, new WindowCalls(this, log, memory));
        happensBefore.open(scope);
        shadows.open(scope);
        if (!isAllocated) {
            shadows.attach(scope, 0, window.local());
        }
        memory.add(log, window.rank(), 0, window.local());
    }

    /** Runs a call on a window. */
    public <T extends @Nullable Object> T watch(Call call, Supplier<T> body) {
        WindowCalls calls = windows.get(call.scope);
        return calls == null ? body.get() : calls.watch(call, body);
    }

    /**
     * Reports the loads and stores so far. Called before each call, since the call may order them before another rank's
     * accesses.
     */
    public void reportPlainAccesses() {
        memory.forgetSync();
        windows.values().forEach(calls -> calls.log.reportPlainAccesses());
    }

    /** Notes that a call has read or filled some bytes of a buffer, which may lie in a window. */
    public void noteBuffer(Call call, Buffer buffer, long bytes, boolean writes) {
        if (bytes > 0 && (buffer.type() == null || bytes == buffer.bytes())) {
            String noun = (writes ? "the result of " : "the source of ") + BusyBuffers.nounOf(call);
            memory.noteBuffer(
                    buffer.segment(),
                    new Footprint(0, bytes, buffer.type()),
                    writes,
                    noun,
                    call.site().line());
        }
    }

    /** Frees an array's ghosts, since a failure ends their update and the program may then read them. */
    public void onFailure(Call failed) {
        WindowCalls calls = windows.get(failed.scope);
        if (calls != null) {
            calls.freeGhosts.run();
        }
    }

    public void stop() {
        AccessHooks.remove(this);
    }

    public void closeAll() {
        List.copyOf(windows.keySet()).forEach(this::close);
    }

    void close(Scope scope) {
        WindowCalls calls = windows.remove(scope);
        if (calls != null) {
            memory.removeAll(calls.log);
            calls.log.reportPlainAccesses();
            calls.log.flush(Call.ALL);
            calls.releaseLocks();
            calls.freeGhosts.run();
            happensBefore.close(scope);
            shadows.close(scope);
        }
    }

    /** The agent is the jar that holds the API. An IDE may run that from a folder, which cannot be an agent. */
    private static String agentJar() {
        CodeSource source = Window.class.getProtectionDomain().getCodeSource();
        String path = source == null || source.getLocation() == null
                ? ""
                : source.getLocation().getPath();
        return path.endsWith(".jar") ? URLDecoder.decode(path.replace("+", "%2B"), UTF_8) : "PATH/oriel-rma.jar";
    }

    void onAccess(AccessHooks.Place place, MemorySegment segment, long offset, long bytes, boolean writes) {
        buffers.onAccess(segment, offset, bytes, writes, place.line);
        memory.noteAccess(place, segment, offset, bytes, writes);
    }

    void onOrderedAccess(MemorySegment segment, boolean releases) {
        memory.noteOrderedAccess(segment, releases);
    }
}
