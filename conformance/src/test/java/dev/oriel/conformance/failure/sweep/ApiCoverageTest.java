package dev.oriel.conformance.failure.sweep;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.oriel.Communicator;
import dev.oriel.data.GlobalArray;
import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Keeps the sweep whole: a public method is either called by one of its entries or listed here. The calls are read from
 * the entries' class files, so each overload counts apart.
 */
class ApiCoverageTest {
    /** Values and descriptions, which belong to no job. Enums and exceptions are such types too. */
    private static final Set<String> PLAIN_TYPES = names("Box Datatype Message Settings Statistics Status");

    /** The methods that never wait for another rank, and those that the program implements. */
    private static final Set<String> NEVER_WAIT = names("""
            Communicator.rank Communicator.size Communicator.rankIn Communicator.statistics Communicator.tryProbe
            Communicator.failedRanks Communicator.acknowledgeFailures Communicator.newAutoArena
            Window.rank Window.size Window.segmentOf Window.signalCount Window.sync
            Exposure.test Request.cancel Reducer.combine Communicator.Body.run Communicator.Body.accept
            GlobalArray.of GlobalArray.like GlobalArray.element GlobalArray.shape GlobalArray.grid GlobalArray.ghostWidth
            GlobalArray.ownerOf GlobalArray.local GlobalArray.localStrides GlobalArray.localIndex
            GlobalArray.Builder.ghosts GlobalArray.Builder.periodic GlobalArray.Builder.grid GlobalArray.Builder.blocks
            ProcessGrid.periodic ProcessGrid.isPeriodic ProcessGrid.members ProcessGrid.shape
            ProcessGrid.coordinatesOf ProcessGrid.rankAt ProcessGrid.neighbour
            Checkpoint.Restorer.accept Conveyor.Handler.handle
            """);

    /**
     * These begin or end a whole job, so they cannot run inside the sweep's. {@code stopRequested} is one {@code allReduce},
     * but would keep SIGTERM from ending the tests' JVM.
     */
    private static final Set<String> WHOLE_JOB =
            names("Oriel.join Oriel.runLocal Communicator.abort Communicator.stopRequested");

    @Test
    void everyCallThatCanWaitIsInTheSweep() throws Exception {
        Set<String> called = new HashSet<>();
        for (Class<?> entries : SweepTest.CALLS.keySet()) {
            called.addAll(methodsCalledBy(entries));
        }
        List<String> missing = apiMethods().stream()
                .filter(method -> !NEVER_WAIT.contains(nameOf(method)) && !WHOLE_JOB.contains(nameOf(method)))
                .map(Method::toString)
                .filter(method -> !called.contains(method))
                .toList();
        assertEquals(List.of(), missing, "Add each to one of SweepTest.CALLS, or to NEVER_WAIT if it never waits");
    }

    @Test
    void theListsNameOnlyMethodsThatExist() throws Exception {
        Set<String> stale = new TreeSet<>(NEVER_WAIT);
        stale.addAll(WHOLE_JOB);
        apiMethods().forEach(method -> stale.remove(nameOf(method)));
        assertEquals(Set.of(), stale);
    }

    private static List<Method> apiMethods() throws Exception {
        List<Class<?>> types = new ArrayList<>(typesBeside(Communicator.class));
        types.addAll(typesBeside(GlobalArray.class));
        return types.stream()
                .filter(type -> isPublic(type) && !type.isEnum() && !Throwable.class.isAssignableFrom(type))
                .filter(type -> !PLAIN_TYPES.contains(nameOf(type)))
                .flatMap(type -> Stream.of(type.getDeclaredMethods()))
                .filter(method -> Modifier.isPublic(method.getModifiers()) && !method.isSynthetic())
                .toList();
    }

    /** Returns all types of a package, whose module is a folder or a jar. */
    private static List<Class<?>> typesBeside(Class<?> member) throws Exception {
        Path module = Path.of(
                member.getProtectionDomain().getCodeSource().getLocation().toURI());
        String folder = member.getPackageName().replace('.', '/');
        try (FileSystem jar = Files.isDirectory(module) ? null : FileSystems.newFileSystem(module);
                Stream<Path> files = Files.list(jar == null ? module.resolve(folder) : jar.getPath(folder))) {
            List<Class<?>> types = new ArrayList<>();
            for (String file : files.map(path -> path.getFileName().toString()).toList()) {
                if (file.endsWith(".class")) {
                    String name = member.getPackageName() + "." + file.replace(".class", "");
                    types.add(Class.forName(name, false, member.getClassLoader()));
                }
            }
            return types;
        }
    }

    private static Set<String> methodsCalledBy(Class<?> caller) throws IOException, ReflectiveOperationException {
        Set<String> called = new HashSet<>();
        try (InputStream file = caller.getResourceAsStream(caller.getSimpleName() + ".class")) {
            for (PoolEntry entry : ClassFile.of().parse(file.readAllBytes()).constantPool()) {
                if (entry instanceof MemberRefEntry call
                        && call.owner().asInternalName().startsWith("dev/oriel/")) {
                    Stream.of(Class.forName(call.owner().asInternalName().replace('/', '.'))
                                    .getMethods())
                            .filter(method -> call.name().equalsString(method.getName()))
                            .filter(method -> call.type().equalsString(descriptorOf(method)))
                            .forEach(method -> called.add(method.toString()));
                }
            }
        }
        return called;
    }

    private static String descriptorOf(Method method) {
        return MethodType.methodType(method.getReturnType(), method.getParameterTypes())
                .descriptorString();
    }

    private static boolean isPublic(Class<?> type) {
        return type == null || (Modifier.isPublic(type.getModifiers()) && isPublic(type.getEnclosingClass()));
    }

    private static String nameOf(Method method) {
        return nameOf(method.getDeclaringClass()) + "." + method.getName();
    }

    private static String nameOf(Class<?> type) {
        return type.getCanonicalName().substring(type.getPackageName().length() + 1);
    }

    private static Set<String> names(String words) {
        return Set.of(words.strip().split("\\s+"));
    }
}
