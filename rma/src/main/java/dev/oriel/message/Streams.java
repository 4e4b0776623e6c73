package dev.oriel.message;

import static java.util.Objects.requireNonNull;

import dev.oriel.group.Context;
import dev.oriel.progress.Engine;
import dev.oriel.progress.Task;
import java.util.ArrayDeque;
import org.agrona.collections.Int2ObjectHashMap;

/** Runs the rendezvous whose data is moving. Each poll visits every task, so only a few per member run at once. */
final class Streams {
    private static final int MAX_TASKS_PER_MEMBER = 64;

    private final Engine engine;
    private final int[] unfinished;
    private final Int2ObjectHashMap<ArrayDeque<Task>> waiting = new Int2ObjectHashMap<>();

    Streams(Context context) {
        engine = context.engine();
        unfinished = new int[context.size()];
    }

    /** The task must call {@link #onDone} as it ends. */
    void start(int member, Task task) {
        if (unfinished[member]++ < MAX_TASKS_PER_MEMBER) {
            engine.addTask(task);
        } else {
            waiting.computeIfAbsent(member, _ -> new ArrayDeque<>()).add(task);
        }
    }

    void onDone(int member) {
        if (--unfinished[member] >= MAX_TASKS_PER_MEMBER) {
            engine.addTask(requireNonNull(waiting.get(member)).remove());
        }
    }
}
