package dev.oriel.check.race;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.Window;
import dev.oriel.check.order.Clock;
import dev.oriel.check.order.Findings;
import dev.oriel.check.order.Orderings;
import dev.oriel.check.order.PostOffice;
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

/** One rank's search for races: what each call on a window, and each load and store, means for the order of accesses. */
public final class Races {
    public final BusyBuffers buffers;

    final Clock clock;
    final Orderings orderings;
    final Findings findings;
    final Shadows shadows;
    final IntSupplier failures;

    private final WindowMemory memory = new WindowMemory();
    private final Map<Scope, WindowCalls> windows = new ConcurrentHashMap<>();

    /** @param failures grows with each failure that this rank learns of */
    public Races(PostOffice post, Clock clock, Orderings orderings, Findings findings, IntSupplier failures) {
        this.clock = clock;
        this.orderings = orderings;
        this.findings = findings;
        this.failures = failures;
        shadows = new Shadows(post, clock, findings);
        buffers = new BusyBuffers(clock, findings);
        Probes.add(this);
        if (!Probes.areInstalled && clock.now().rank() == 0) {
            findings.warn(Probes.class, () -> """
                    loads and stores that are not watched:
                        this JVM runs without Oriel's agent, so the check sees only Oriel's calls, and misses most races
                      Start java with -javaagent:%s, and Oriel on the class path. For Maven, see docs/debugging.md""".formatted(agentJar()));
        }
    }

    public void open(Scope scope, Window window, boolean isAllocated) {
        Audit audit = new Audit(this, scope);
        windows.put(scope, new WindowCalls(this, audit, memory));
        orderings.open(scope);
        shadows.open(scope);
        if (!isAllocated) {
            shadows.attach(scope, 0, window.local());
        }
        memory.add(audit, window.rank(), 0, window.local());
    }

    /** Runs a call on a window. */
    public <T extends @Nullable Object> T watch(Call call, Supplier<T> body) {
        WindowCalls calls = windows.get(call.scope);
        return calls == null ? body.get() : calls.watch(call, body);
    }

    /** Comes before each call, since it may tell another rank of all that came before it. */
    public void settle() {
        memory.forgetSync();
        windows.values().forEach(calls -> calls.audit.settle());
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

    /** A failure ends an array's update of its ghosts, and leaves its memory readable. */
    public void onFailure(Call failed) {
        WindowCalls calls = windows.get(failed.scope);
        if (calls != null) {
            calls.freeMarked.run();
        }
    }

    public void stop() {
        Probes.remove(this);
    }

    public void closeAll() {
        List.copyOf(windows.keySet()).forEach(this::close);
    }

    void close(Scope scope) {
        WindowCalls calls = windows.remove(scope);
        if (calls != null) {
            memory.removeAll(calls.audit);
            calls.audit.settle();
            calls.audit.flush(Call.ALL);
            calls.releaseLocks();
            calls.freeMarked.run();
            orderings.close(scope);
            shadows.close(scope);
        }
    }

    /** An IDE may run the library from a folder, which cannot be an agent. */
    private static String agentJar() {
        CodeSource source = Races.class.getProtectionDomain().getCodeSource();
        String path = source == null || source.getLocation() == null
                ? ""
                : source.getLocation().getPath();
        return path.endsWith(".jar") ? URLDecoder.decode(path.replace("+", "%2B"), UTF_8) : "PATH/oriel-rma.jar";
    }

    void onAccess(Probes.Place place, MemorySegment segment, long offset, long bytes, boolean writes) {
        buffers.onAccess(segment, offset, bytes, writes, place.line);
        memory.noteAccess(place, segment, offset, bytes, writes);
    }

    void onOrderedAccess(MemorySegment segment, boolean releases) {
        memory.noteOrderedAccess(segment, releases);
    }
}
