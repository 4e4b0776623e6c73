import java.lang.classfile.AccessFlags;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.invoke.MethodType;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Lists the public members of another library's package mpi that a program could not link to in Oriel's, and counts those
 * that it could. The arguments are the library's name, and its jar or folder.
 */
public class Signatures {
    private static final Pattern PARTS_OF_MPJ = Pattern.compile(
            "(Band|Bor|Bxor|Land|Lor|Lxor|Max|Min|Prod|Sum).*|.*Packer.*|.*Intracomm(Impl|(?<=.Intracomm))|OpWorker|ProcTree"
                    + "|BasicType|Contiguous|Indexed|Vector");

    public static void main(String[] args) throws Exception {
        Path library = Path.of(args[1]);
        Path root = Files.isDirectory(library) ? library : FileSystems.newFileSystem(library).getPath("/");
        int linked = 0;
        int all = 0;
        try (Stream<Path> files = Files.list(root.resolve("mpi"))) {
            for (Path file : files.filter(each -> each.toString().endsWith(".class")).sorted().toList()) {
                ClassModel type = ClassFile.of().parse(file);
                String name = type.thisClass().asSymbol().displayName();
                boolean isOwnPart = PARTS_OF_MPJ.matcher(name).matches() || (name.equals("Struct") && args[0].equals("mpj"));
                if (!type.flags().has(AccessFlag.PUBLIC) || isOwnPart) {
                    continue;
                }
                Class<?> ours = find("mpi." + name);
                Set<String> present = ours == null ? Set.of() : membersOf(ours);
                List<String> wanted = membersOf(type, name.startsWith("Struct"));
                List<String> absent = wanted.stream().filter(member -> !present.contains(member)).toList();
                all += wanted.size();
                linked += wanted.size() - absent.size();
                (ours == null ? List.of("the whole class") : absent).forEach(member -> System.out.println(args[0] + " " + name + ": " + member));
            }
        }
        System.out.println(args[0] + " links " + linked + " of " + all);
    }

    private static Class<?> find(String name) {
        try {
            return Class.forName(name);
        } catch (ClassNotFoundException e) {
            return null;
        }
    }

    /** A constant's value is part of it, since programs have that compiled in. Only subclasses see protected members. */
    private static List<String> membersOf(ClassModel type, boolean isForSubclasses) {
        Predicate<AccessFlags> isSeen = flags -> flags.has(AccessFlag.PUBLIC) || (isForSubclasses && flags.has(AccessFlag.PROTECTED));
        Stream<String> fields = type.fields().stream()
                .filter(field -> isSeen.test(field.flags()))
                .map(field -> describe(field.flags().flagsMask(), field.fieldName().stringValue(), field.fieldTypeSymbol().displayName())
                        + field.findAttribute(Attributes.constantValue()).map(value -> " = " + value.constant().constantValue()).orElse(""));
        Stream<String> methods = type.methods().stream()
                .filter(method -> isSeen.test(method.flags()))
                .map(method -> describe(method.flags().flagsMask(), method.methodName().stringValue(), method.methodTypeSymbol().displayDescriptor()));
        return Stream.concat(fields, methods).toList();
    }

    private static Set<String> membersOf(Class<?> type) throws ReflectiveOperationException {
        Set<String> members = new HashSet<>();
        for (Constructor<?> constructor : type.getConstructors()) {
            members.add(describe(0, "<init>", descriptor(void.class, constructor)));
        }
        for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            for (Method method : each.getDeclaredMethods()) {
                if ((method.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0) {
                    members.add(describe(method.getModifiers(), method.getName(), descriptor(method.getReturnType(), method)));
                }
            }
        }
        for (Field field : type.getFields()) {
            String member = describe(field.getModifiers(), field.getName(), field.getType().describeConstable().orElseThrow().displayName());
            members.add(member);
            if (Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()) {
                members.add(member + " = " + field.get(null));
            }
        }
        return members;
    }

    private static String descriptor(Class<?> result, Executable code) {
        return MethodType.methodType(result, code.getParameterTypes()).describeConstable().orElseThrow().displayDescriptor();
    }

    private static String describe(int modifiers, String name, String type) {
        return (Modifier.isStatic(modifiers) ? "static " : "") + name + " " + type;
    }
}
