package dev.oriel.launcher;

import static java.util.Objects.requireNonNull;

import dev.oriel.ffm.libc.Errno;
import dev.oriel.ffm.linux.ShortageException;
import dev.oriel.ffm.pmi.LauncherException;
import java.io.IOException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point of the {@code oriel} command. */
@Command(
        name = "oriel",
        description = "Starts, measures and inspects jobs that use Oriel.",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        sortOptions = false,
        sortSynopsis = false,
        scope = ScopeType.INHERIT)
public final class Main {
    static final Map<String, Supplier<Object>> COMMANDS = commands();

    private static final String JVM_FLAG =
            "-([XD].+|[ed]s?a(:.*)?|verbose.*|(java)?agent.*|-(add-|enable-|module-path).*)";

    private Main() {}

    private static Map<String, Supplier<Object>> commands() {
        Map<String, Supplier<Object>> commands = new LinkedHashMap<>();
        commands.put("run", RunCommand::new);
        commands.put("exec", ExecCommand::new);
        commands.put("bench", BenchLauncher::new);
        commands.put("verify", VerifyCommand::new);
        commands.put("info", InfoCommand::new);
        commands.put("top", TopCommand::new);
        commands.put("profile", ProfileCommand::new);
        return commands;
    }

    public static void main(String[] arguments) throws IOException {
        Optional<String> changed = NativeText.findChangedArgument();
        if (changed.isPresent()) {
            Console.say(
                    "the argument '" + changed.get() + "' is not " + NativeText.CHARSET
                            + " text, as this locale expects, so Java would change it. Choose a locale that fits it, as with LC_ALL=C.UTF-8");
            System.exit(CommandLine.ExitCode.USAGE);
        }
        CommandLine oriel = new CommandLine(new Main());
        // Reading a command's annotations takes time, so the others are left out once one is named.
        Collection<String> wanted =
                arguments.length > 0 && COMMANDS.containsKey(arguments[0]) ? List.of(arguments[0]) : COMMANDS.keySet();
        for (String name : wanted) {
            CommandLine command =
                    new CommandLine(requireNonNull(COMMANDS.get(name)).get());
            // The arguments after PROGRAM belong to the program, even if they look like options.
            command.setStopAtPositional(command.getMixins().containsKey("program"));
            oriel.addSubcommand(name, command);
        }
        oriel.setExpandAtFiles(false)
                .setParameterExceptionHandler(Main::refuseArguments)
                .setExecutionExceptionHandler(Main::reportFailure);
        System.exit(oriel.execute(arguments));
    }

    private static int refuseArguments(ParameterException refusal, String[] arguments) {
        CommandLine command = refusal.getCommandLine();
        if (arguments.length == 0) {
            command.usage(command.getErr());
        } else {
            Console.say(String.valueOf(refusal.getMessage()));
            Optional<String> jvmFlag = jvmFlagIn(refusal);
            if (jvmFlag.isPresent()) {
                command.getErr().println("A flag for the ranks' JVMs follows -J, as in -J" + jvmFlag.get());
            } else {
                UnmatchedArgumentException.printSuggestions(refusal, command.getErr());
            }
            command.getErr().println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        }
        return CommandLine.ExitCode.USAGE;
    }

    private static Optional<String> jvmFlagIn(ParameterException refusal) {
        return refusal instanceof UnmatchedArgumentException unmatched
                ? unmatched.getUnmatched().stream()
                        .limit(1)
                        .filter(word -> word.matches(JVM_FLAG))
                        .findFirst()
                : Optional.empty();
    }

    private static int reportFailure(Exception failure, CommandLine command, ParseResult parsed) throws Exception {
        boolean isMisuse = failure instanceof IllegalArgumentException;
        boolean hasPlainMessage = failure instanceof IOException
                || failure instanceof Errno
                || failure instanceof LauncherException
                || failure instanceof ShortageException;
        if (!isMisuse && !hasPlainMessage) {
            throw failure;
        }
        Console.say(String.valueOf(failure.getMessage()));
        return isMisuse ? CommandLine.ExitCode.USAGE : CommandLine.ExitCode.SOFTWARE;
    }

    static final class Version implements IVersionProvider {
        static String text() {
            return "oriel " + Objects.toString(Main.class.getPackage().getImplementationVersion(), "(unpackaged)");
        }

        @Override
        public String[] getVersion() {
            return new String[] {text()};
        }
    }
}
