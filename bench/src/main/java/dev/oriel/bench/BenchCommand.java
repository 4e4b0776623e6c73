package dev.oriel.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oriel.Communicator;
import dev.oriel.Oriel;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** One rank of {@code oriel bench}. */
@Command(
        name = "bench",
        description = "Measures latency and bandwidth between the first and the last rank.",
        sortOptions = false)
public final class BenchCommand implements Callable<Integer> {
    @Option(names = "--list", description = "Name the cases and their groups, and run none.")
    private boolean list;

    @Mixin
    private Options options = new Options();

    @Mixin
    private Report report = new Report();

    public static void main(String[] args) {
        System.setProperty("java.awt.headless", "true");
        System.exit(new CommandLine(new BenchCommand()).execute(args));
    }

    /** Throws {@link IllegalArgumentException} unless the options that were parsed fit together. */
    public void check() {
        options.check();
    }

    @Override
    public Integer call() {
        check();
        PrintWriter out = new PrintWriter(System.out, false, UTF_8);
        if (list) {
            Catalog.list(out);
            return ExitCode.OK;
        }
        try (Communicator world = Oriel.join()) {
            if (world.size() < 2) {
                System.err.println("oriel bench: a job of one rank has no one to talk to; start at least two");
                return ExitCode.USAGE;
            }
            run(world, out);
            return ExitCode.OK;
        } catch (UncheckedIOException e) {
            System.err.println("oriel bench: " + e.getMessage());
            return ExitCode.SOFTWARE;
        }
    }

    /** Collective. Rank 0 prints and writes the files. */
    void run(Communicator world, PrintWriter out) {
        if (world.rank() != 0) {
            new Runner(options, _ -> {}, (_, _) -> {}).run(world);
            return;
        }
        report.begin();
        out.printf("Oriel on Java %s%s%n", Runtime.version(), options.polluted ? ", with polluted JIT profiles" : "");
        out.flush();
        Table table = new Table(out);
        Consumer<Result> print = table::print;
        BiConsumer<Benchmark, Ramp> printRamp = table::print;
        new Runner(options, print.andThen(report::add), printRamp.andThen(report::add)).run(world);
        if (!options.ramp) {
            table.finish();
        }
        report.finish(options.polluted);
    }
}
