package dev.oriel.progress;

import dev.oriel.transport.CardFacts;
import dev.oriel.transport.DirectLink;
import dev.oriel.transport.DirectTransport;
import dev.oriel.transport.Region;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.agrona.collections.Object2IntHashMap;
import org.jspecify.annotations.Nullable;

/** Memory registered with the rank's card, if it uses one. Nothing is deregistered while the card may touch it. */
public final class Registry {
    private final Engine engine;
    private final @Nullable DirectTransport card;
    private final Object2IntHashMap<Region> pins = new Object2IntHashMap<>(0);
    private final List<Runnable> afterReleases = new ArrayList<>();
    private @Nullable DirectLink loopback;
    private boolean isCardClosed;

    Registry(Engine engine, @Nullable DirectTransport card) {
        this.engine = engine;
        this.card = card;
    }

    /** Needs no lock. */
    public boolean hasCard() {
        return card != null;
    }

    /** Needs no lock. */
    public @Nullable CardFacts cardFacts() {
        return card == null ? null : card.facts();
    }

    public boolean hasAtomics() {
        return card != null && card.hasAtomics();
    }

    public boolean hasRelaxedOrdering() {
        return card != null && card.hasRelaxedOrdering();
    }

    /** Returns null if there is no card or nothing to register. Pinning is slow, so this lets go of the lock. */
    public @Nullable Region register(MemorySegment memory, boolean forAtomics) {
        DirectTransport used = card;
        return used == null || memory.byteSize() == 0 || engine.isStopped()
                ? null
                : engine.callUnlocked(() -> forAtomics ? used.register(memory) : used.registerWithoutAtomics(memory));
    }

    /** The link through the card to this rank's own memory. */
    public DirectLink loopback() {
        if (loopback == null) {
            loopback = Objects.requireNonNull(card).connect(engine.rank());
        }
        return loopback;
    }

    /** Keeps the region of these bytes registered while a peer has its key. Null if they are not registered. */
    public @Nullable Region pin(MemorySegment memory, long offset, long bytes) {
        Region region = card == null ? null : card.regionOf(memory, offset, bytes);
        if (region != null) {
            pins.put(region, pins.getValue(region) + 1);
        }
        return region;
    }

    public void unpin(Region region) {
        int remaining = pins.removeKey(region) - 1;
        if (remaining > 0) {
            pins.put(region, remaining);
        }
    }

    /** Waits until the card is done with the region, and deregisters it without the lock. */
    public void release(Region region) {
        BooleanSupplier isUnused = retire(region);
        try (Wait wait = engine.await("the card to finish with a buffer", -1)) {
            while (!engine.isStopped() && !isUnused.getAsBoolean()) {
                wait.pauseBriefly();
            }
        } finally {
            if (engine.isStopped()) {
                // Peers can still write to a halted rank, until its agent has closed the card.
                engine.unlocked(engine::awaitAgents);
            }
        }
        engine.unlocked(region::close);
    }

    /** Deregisters in the background, and then runs the action. */
    public void releaseThen(@Nullable Region region, Runnable action) {
        if (region == null || isCardClosed) {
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

    /** Called once the card is closed, which has deregistered everything. */
    void finishReleases() {
        isCardClosed = true;
        afterReleases.forEach(Runnable::run);
        afterReleases.clear();
    }

    private BooleanSupplier retire(Region region) {
        region.retire();
        long relayedAtomics = loopback == null ? 0 : loopback.busyUntil();
        return () -> {
            boolean relaying = loopback != null && loopback.isConnected() && loopback.completed() < relayedAtomics;
            return !relaying && !pins.containsKey(region) && region.isIdle();
        };
    }
}
