package dev.oriel.launcher;

import dev.oriel.bench.BenchCommand;
import dev.oriel.settings.Setting;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Prints what programs and job scripts can rely on, one fact a line, as {@code NAME: FACT}. Facts are worded so that an
 * addition to Oriel only adds lines, and a break removes one. The argument is the folder of the library's jars.
 */
public class Listing {
    private static final SortedSet<String> LINES = new TreeSet<>();

    public static void main(String[] arguments) throws Exception {
        Main.COMMANDS.forEach((name, command) -> command("oriel " + name, new CommandLine(command.get())));
        command("oriel bench", new CommandLine(BenchCommand.class));
        Setting.ALL.forEach(setting -> add(setting.variable(), "the setting " + setting.name()));
        module(ModuleFinder.of(Path.of(arguments[0])), "dev.oriel");
        LINES.forEach(System.out::println);
    }

    private static void add(String name, String fact) {
        LINES.add(name + ": " + fact.replaceAll("java\\.lang\\.(foreign\\.)?(?=[A-Z])", ""));
    }

    private static void command(String name, CommandLine command) {
        add(name, "a command");
        for (OptionSpec option : command.getCommandSpec().options()) {
            for (String spelling : option.names()) {
                add(spelling, "an option of " + name + (option.arity().min() > 0 ? ", with a value" : ""));
                if (option.type().isEnum()) {
                    for (Object choice : option.type().getEnumConstants()) {
                        add(spelling + " " + choice, "a choice of " + name);
                    }
                }
            }
        }
        command.getSubcommands().forEach((inner, subcommand) -> command(name + " " + inner, subcommand));
    }

    /** Lists all that a program gets from this module, whichever module exports it. */
    private static void module(ModuleFinder modules, String name) throws IOException, ReflectiveOperationException {
        ModuleReference module = modules.find(name).orElseThrow();
        for (ModuleDescriptor.Requires other : module.descriptor().requires()) {
            if (other.modifiers().contains(ModuleDescriptor.Requires.Modifier.TRANSITIVE)) {
                module(modules, other.name());
            }
        }
        for (ModuleDescriptor.Exports export : module.descriptor().exports()) {
            if (!export.isQualified()) {
                add(export.source(), "a package that comes with requires dev.oriel");
                if (export.source().startsWith("dev.oriel")) {
                    types(module, export.source());
                }
            }
        }
    }

    private static void types(ModuleReference module, String packageName)
            throws IOException, ReflectiveOperationException {
        try (ModuleReader reader = module.open()) {
            for (String file : reader.list().toList()) {
                if (file.matches(packageName + "/\\w+\\.class")) {
                    type(Class.forName(file.replace(".class", "").replace('/', '.')));
                }
            }
        }
    }

    private static void type(Class<?> type) throws ReflectiveOperationException {
        if (!isVisible(type.getModifiers())) {
            return;
        }
        String name = type.getCanonicalName().substring(type.getPackageName().length() + 1);
        add(name, kindOf(type) + " " + type.getCanonicalName() + describe(type.getTypeParameters()));
        supertypes(name, type);
        if (!type.isSealed() && !Modifier.isFinal(type.getModifiers())) {
            add(name, "is neither final nor sealed");
        }
        if (type.isRecord()) {
            add(name, "has the components " + join(type.getRecordComponents(), RecordComponent::getName));
        }
        if (type.isInterface() && abstractMethodsOf(type) == 1) {
            add(name, "can be written as a lambda");
        }
        for (Member member : membersOf(type)) {
            switch (member) {
                case Field field -> field(name + "." + field.getName(), field);
                case Method method -> method(name + "." + method.getName(), method);
                case Constructor<?> constructor -> add("new " + name, signature(name, constructor));
                default -> throw new AssertionError(member);
            }
        }
        for (Class<?> nested : type.getDeclaredClasses()) {
            type(nested);
        }
    }

    private static String kindOf(Class<?> type) {
        if (type.isInterface()) {
            return "interface";
        } else if (type.isEnum()) {
            return "enum";
        } else if (type.isRecord()) {
            return "record";
        }
        return Modifier.isAbstract(type.getModifiers()) ? "abstract class" : "class";
    }

    private static void supertypes(String name, Class<?> type) {
        Stream.concat(Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
                .filter(parent -> parent != Object.class && isVisible(rawClassOf(parent).getModifiers()))
                .forEach(parent -> add(name, "is a " + parent.getTypeName()));
        parentsOf(type).forEach(parent -> supertypes(name, parent));
    }

    /** Its own, and those that it inherits from a type that is not public and so is not listed. */
    private static List<Member> membersOf(Class<?> type) {
        Stream<Member> own = Stream.<Member[]>of(
                        type.getDeclaredFields(), type.getDeclaredConstructors(), type.getDeclaredMethods())
                .flatMap(Stream::of)
                .filter(member -> isVisible(member.getModifiers()) && !member.isSynthetic());
        Stream<Member> inherited = parentsOf(type)
                .filter(parent -> !isVisible(parent.getModifiers()))
                .flatMap(parent -> membersOf(parent).stream())
                .filter(member -> !(member instanceof Constructor));
        return Stream.concat(own, inherited).toList();
    }

    /** A compiler copies a constant's value into the program, and a program may store an enum constant's number. */
    private static void field(String name, Field field) throws IllegalAccessException {
        boolean isConstant = Modifier.isStatic(field.getModifiers()) && Modifier.isFinal(field.getModifiers());
        String declaration = Modifier.toString(field.getModifiers()) + " " + field.getGenericType().getTypeName();
        if (field.isEnumConstant()) {
            add(name, "enum constant number " + ((Enum<?>) field.get(null)).ordinal());
        } else if (isConstant && (field.getType().isPrimitive() || field.getType() == String.class)) {
            add(name, declaration + " = " + field.get(null));
        } else {
            add(name, declaration);
        }
    }

    private static void method(String name, Method method) {
        String signature = signature(method.getGenericReturnType().getTypeName() + " " + method.getName(), method);
        add(name, signature);
        // Only a class that implements the interface can notice the loss, so the fact is the interface's.
        if (method.isDefault()) {
            add(name.substring(0, name.lastIndexOf('.')), "has a default for " + signature);
        }
    }

    private static String signature(String head, Executable code) {
        String modifiers =
                Modifier.toString(code.getModifiers() & (Modifier.PROTECTED | Modifier.STATIC | Modifier.FINAL));
        String parameters = join(code.getGenericParameterTypes(), Type::getTypeName);
        String checked = Stream.of(code.getExceptionTypes())
                .filter(thrown -> !RuntimeException.class.isAssignableFrom(thrown))
                .map(Class::getName)
                .sorted()
                .collect(Collectors.joining(", "));
        return (modifiers + " " + describe(code.getTypeParameters()) + " " + head).strip().replace("  ", " ")
                + "(" + (code.isVarArgs() ? parameters.replaceFirst("\\[]$", "...") : parameters) + ")"
                + (checked.isEmpty() ? "" : " throws " + checked);
    }

    private static String describe(TypeVariable<?>[] variables) {
        return variables.length == 0
                ? ""
                : "<" + join(variables, each -> each + " extends " + join(each.getBounds(), Type::getTypeName)) + ">";
    }

    private static long abstractMethodsOf(Class<?> type) {
        return Stream.of(type.getMethods())
                .filter(method -> Modifier.isAbstract(method.getModifiers()))
                .map(method -> method.getName() + Arrays.toString(method.getParameterTypes()))
                .distinct()
                .count();
    }

    private static Stream<Class<?>> parentsOf(Class<?> type) {
        return Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()));
    }

    private static Class<?> rawClassOf(Type type) {
        return (Class<?>) (type instanceof ParameterizedType generic ? generic.getRawType() : type);
    }

    private static boolean isVisible(int modifiers) {
        return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
    }

    private static <T> String join(T[] items, Function<T, String> text) {
        return Stream.of(items).map(text).collect(Collectors.joining(", "));
    }
}
