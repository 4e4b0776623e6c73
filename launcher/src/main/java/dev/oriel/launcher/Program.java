package dev.oriel.launcher;

import dev.oriel.ffm.libc.ThisProcess;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.ZipException;

/**
 * What each rank runs.
 *
 * @param compiled the classes of a source file, in a jar that lasts as long as this process
 */
record Program(String mainClass, List<Path> classPath, Optional<Path> compiled, List<String> arguments) {
    /** Finds a class, reads a jar's manifest or compiles a source file, so that a mistake is reported once. */
    static Program named(String name, List<Path> classPath, List<String> arguments) throws IOException {
        Path file = Path.of(name);
        boolean isSource = name.endsWith(".java");
        if (!isSource && !ClassPath.isJar(file)) {
            requireClass(name, classPath);
            return new Program(name.replace('/', '.'), classPath, Optional.empty(), arguments);
        }
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw new IllegalArgumentException("cannot read the file " + name);
        }
        if (isSource) {
            Path jar = ThisProcess.createAnonymousFile();
            String mainClass = SourceCompiler.compile(file, ClassPath.join(ClassPath.library(), classPath), jar);
            return new Program(mainClass, classPath, Optional.of(jar), arguments);
        }
        List<Path> withJar = new ArrayList<>(classPath);
        withJar.addFirst(file);
        return new Program(mainClassOf(file), withJar, Optional.empty(), arguments);
    }

    private static void requireClass(String name, List<Path> classPath) throws IOException {
        List<URL> places = new ArrayList<>();
        for (Path entry : classPath) {
            places.add(entry.toUri().toURL());
        }
        try (URLClassLoader loader = new URLClassLoader(places.toArray(URL[]::new))) {
            if (loader.getResource(name.replace('.', '/') + ".class") == null) {
                throw new IllegalArgumentException("no class " + name + " in " + ClassPath.join(classPath, List.of())
                        + "; give its class path with -cp, or name a .jar or .java file");
            }
        }
    }

    private static String mainClassOf(Path file) throws IOException {
        try (JarFile jar = new JarFile(file.toFile())) {
            Manifest manifest = jar.getManifest();
            String name = manifest == null ? null : manifest.getMainAttributes().getValue(Attributes.Name.MAIN_CLASS);
            if (name == null) {
                throw new IllegalArgumentException(file + " names no Main-Class; write -cp " + file + " CLASS");
            }
            return name.strip();
        } catch (ZipException e) {
            throw new IllegalArgumentException(file + " is not a jar: " + e.getMessage(), e);
        }
    }
}
