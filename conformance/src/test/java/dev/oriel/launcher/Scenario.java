package dev.oriel.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.RevokedException;
import dev.oriel.Settings;
import dev.oriel.ffm.pmi.Bootstrap;
import dev.oriel.ffm.pmi.Bootstraps;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Programs for the launcher to run. They use the bootstrap alone, so that the launcher is all that they test. */
final class Scenario {
    private final int rank = Integer.parseInt(System.getenv().getOrDefault(Bootstraps.RANK_VARIABLE, "0"));

    void main(String[] arguments) throws Exception {
        if (arguments[0].equals("absent") && rank == 1) {
            return;
        }
        Bootstrap job = Bootstraps.fromEnvironment(Optional.empty());
        List<byte[]> all = IntStream.range(0, job.size())
                .mapToObj(job.exchange(Integer.toString(rank).repeat(1000).getBytes(UTF_8)))
                .toList();
        switch (arguments[0]) {
            case "describe" ->
                System.out.printf(
                        "%d of %d, %s, %s, %s, %d CPUs",
                        rank,
                        job.size(),
                        all.stream().map(bytes -> (char) bytes[999]).toList(),
                        List.of(arguments),
                        Settings.fromEnvironment(),
                        Runtime.getRuntime().availableProcessors());
            case "ask" -> {
                if (rank == 0) {
                    IO.println(IO.readln("Steps? ") + " steps");
                }
            }
            case "chatter" -> chatter();
            case "throw" -> {
                if (rank != 1) {
                    throw new IllegalStateException(new RevokedException("a consequence"));
                }
                Thread.sleep(200);
                throw new ArithmeticException("the cause");
            }
            case "halt" -> onRankOne(() -> Runtime.getRuntime().halt(7));
            case "abort" -> onRankOne(() -> job.abort(42));
            case "outlive" -> {
                if (rank == 1) {
                    Runtime.getRuntime().halt(137);
                }
                Thread.sleep(300);
            }
            case "sleep" -> {
                System.out.println(ProcessHandle.current().pid());
                Thread.sleep(Long.MAX_VALUE);
            }
            case "save" -> {
                Runtime.getRuntime().addShutdownHook(new Thread(this::saveSlowly));
                System.out.println("working");
                Thread.sleep(Long.MAX_VALUE);
            }
            case "spawn" ->
                System.out.println(
                        new ProcessBuilder("sleep", "100").inheritIO().start().pid());
            default -> throw new IllegalArgumentException(arguments[0]);
        }
        job.finish();
    }

    /** Takes longer than the default grace. */
    private void saveSlowly() {
        try {
            Thread.sleep(rank == 0 ? 2500 : 0);
            System.out.println("saved");
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private void chatter() {
        for (int line = 0; line < 50; line++) {
            for (int piece = 0; piece < 10; piece++) {
                System.out.print(Integer.toString(rank).repeat(3000));
                System.out.flush();
            }
            System.out.println();
        }
    }

    private void onRankOne(Runnable action) throws InterruptedException {
        if (rank == 1) {
            action.run();
        }
        Thread.sleep(Long.MAX_VALUE);
    }
}
