package dev.oriel.progress;

import dev.oriel.OrielException;
import dev.oriel.transport.DirectLink;
import dev.oriel.transport.DirectTransport;
import dev.oriel.transport.Region;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Memory registered with the rank's NIC, if it uses one. Nothing is deregistered while the NIC may touch it. */
public final class Registry {
    private static final long LOOPBACK_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final Engine engine;
    private final @Nullable DirectTransport nic;

    private final List<Runnable> afterReleases = new ArrayList<>();
    private @Nullable DirectLink loopback;
    private boolean isNicClosed;

    Registry(Engine engine, @Nullable DirectTransport nic) {
        this.engine = engine;
        this.nic = nic;
    }

    /** Needs no lock. */
    public @Nullable DirectTransport nic() {
        return nic;
    }

    public boolean hasAtomics() {
        return nic != null && nic.hasAtomics();
    }

    /** Returns null if there is no NIC or nothing to register. Pinning is slow, so it runs without the lock. */
    public @Nullable Region register(MemorySegment memory, boolean forAtomics) {
        DirectTransport used = nic;
        return used == null || memory.byteSize() == 0 || engine.isHalted()
                ? null
                : engine.callUnlocked(() -> used.register(memory, forAtomics));
    }

    /** Waits for the link through the NIC to this rank's own memory. */
    public DirectLink awaitLoopback() {
        DirectLink link = loopback =
                loopback != null ? loopback : Objects.requireNonNull(nic).connect(engine.rank());
        try (Wait wait = engine.await("its NIC to connect to itself", -1)) {
            while (!link.isConnected()) {
                if (wait.hasLasted(LOOPBACK_PATIENCE_NANOS)) {
                    throw new OrielException("the NIC cannot reach itself. Create the window without LONG_ATOMICS");
                }
                wait.pauseBriefly();
            }
        }
        return link;
    }

    /** Waits until the NIC is done with the region, and deregisters it without the lock. */
    public void release(Region region) {
        BooleanSupplier isUnused = retire(region);
        try (Wait wait = engine.await("the NIC to finish with a buffer", -1)) {
            while (!engine.isHalted() && !isUnused.getAsBoolean()) {
                wait.pauseBriefly();
            }
        } finally {
            if (engine.isHalted()) {
                // Peers can still write to a halted rank, until its agent has closed the NIC.
                engine.unlocked(engine::awaitAgents);
            }
        }
        engine.unlocked(region::close);
    }

    /** Deregisters in the background, and then runs the action. */
    public void releaseThen(@Nullable Region region, Runnable action) {
        if (region == null || isNicClosed) {
            action.run();
            return;
        }
        BooleanSupplier isUnused = retire(region);
        afterReleases.add(action);
        engine.addTask(() -> {
            if (!isUnused.getAsBoolean()) {
                return Task.IDLE;
            }
            region.close();
            afterReleases.remove(action);
            action.run();
            return Task.DONE;
        });
    }

    /** Called once the NIC is closed, which has deregistered everything. */
    void finishReleases() {
        isNicClosed = true;
        afterReleases.forEach(Runnable::run);
        afterReleases.clear();
    }

    private BooleanSupplier retire(Region region) {
        region.retire();
        long relayedAtomics = loopback == null ? 0 : loopback.busyUntil();
        return () -> {
            boolean relaying = loopback != null && loopback.isConnected() && loopback.completed() < relayedAtomics;
            return !relaying && region.isIdle();
        };
    }
}
