package dev.oriel.launcher;

import dev.oriel.bench.BenchCommand;
import dev.oriel.settings.Setting;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Prints what users rely on and japicmp does not compare, one fact a line. A later version must print every line that a
 * release did. The argument is the folder of the library's jars.
 */
public class Names {
    private static final SortedSet<String> FACTS = new TreeSet<>();

    public static void main(String[] arguments) throws Exception {
        Main.COMMANDS.forEach((name, command) -> command(name, new CommandLine(command.get())));
        command("bench", new CommandLine(BenchCommand.class));
        Setting.ALL.forEach(setting -> FACTS.add("setting " + setting.name() + " " + setting.variable()));
        ModuleFinder modules = ModuleFinder.of(Path.of(arguments[0]));
        for (String name : List.of("dev.oriel", "dev.oriel.rma")) {
            module(modules.find(name).orElseThrow());
        }
        FACTS.forEach(System.out::println);
    }

    private static void command(String name, CommandLine command) {
        FACTS.add("command " + name);
        for (OptionSpec option : command.getCommandSpec().options()) {
            for (String spelling : option.names()) {
                FACTS.add("option " + name + " " + spelling + (option.arity().min() > 0 ? " VALUE" : ""));
                if (option.type().isEnum()) {
                    Arrays.stream(option.type().getEnumConstants())
                            .forEach(choice -> FACTS.add("option " + name + " " + spelling + " " + choice));
                }
            }
        }
        command.getSubcommands().forEach((inner, subcommand) -> command(name + " " + inner, subcommand));
    }

    private static void module(ModuleReference module) throws Exception {
        ModuleDescriptor descriptor = module.descriptor();
        descriptor.requires().stream()
                .filter(other -> other.modifiers().contains(ModuleDescriptor.Requires.Modifier.TRANSITIVE))
                .forEach(other -> FACTS.add("module " + descriptor.name() + " requires transitive " + other.name()));
        for (ModuleDescriptor.Exports export : descriptor.exports()) {
            if (!export.isQualified()) {
                FACTS.add("module " + descriptor.name() + " exports " + export.source());
                try (var reader = module.open()) {
                    for (String file : reader.list().toList()) {
                        if (file.matches(export.source() + "/\\w[\\w$]*\\.class")) {
                            type(Class.forName(file.replace(".class", "").replace('/', '.')));
                        }
                    }
                }
            }
        }
    }

    private static void type(Class<?> type) {
        if (!Modifier.isPublic(type.getModifiers())) {
            return;
        }
        if (type.isEnum()) {
            for (Object constant : type.getEnumConstants()) {
                Enum<?> each = (Enum<?>) constant;
                FACTS.add("enum " + type.getName() + "." + each.name() + " is number " + each.ordinal());
            }
        } else if (type.isInterface() && !type.isSealed()) {
            FACTS.add("interface " + type.getName() + " is not sealed");
        }
    }
}
