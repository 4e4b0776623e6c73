package dev.oriel.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import javax.tools.DiagnosticListener;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Compiles a source file, and the files of its tree that it refers to, without writing to any folder. */
final class SourceCompiler {
    /** A program that opens an {@code mpi.File} names one of these. The compiler would say only that it finds no such class. */
    private static final Pattern MPI_FILE_MODE = Pattern.compile("\\bMPI\\.MODE_(RDONLY|WRONLY|RDWR)\\b");

    private SourceCompiler() {}

    /** Fills the jar and returns the name of the main class. The compiler's own messages go to standard error. */
    static String compile(Path source, String classPath, Path jar) throws IOException {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        if (compiler == null) {
            throw new IllegalArgumentException("running " + source + " needs a JDK; set JAVA_HOME to one");
        }
        try (StandardJavaFileManager files = compiler.getStandardFileManager(encodingWarner(), null, UTF_8)) {
            var sources = files.getJavaFileObjects(source);
            List<String> options = new ArrayList<>(List.of("-g", "-proc:none", "-Xprefer:source", "-cp", classPath));
            options.addAll(VectorModule.compilerOptions());
            // Parse once without diagnostics, to learn the package and so the root of the source tree.
            var parser = (JavacTask) compiler.getTask(null, files, _ -> {}, options, null, sources);
            CompilationUnitTree unit = parser.parse().iterator().next();
            String packagePrefix = unit.getPackageName() == null ? "" : unit.getPackageName() + ".";
            files.setLocationFromPaths(StandardLocation.SOURCE_PATH, List.of(rootOf(source, packagePrefix)));
            InMemory output = new InMemory(files);
            if (!compiler.getTask(null, output, null, options, null, sources).call()) {
                boolean usesMpiFiles = MPI_FILE_MODE.matcher(unit.toString()).find();
                throw new IllegalArgumentException(source + " does not compile"
                        + (usesMpiFiles
                                ? ". MPI-IO is not supported; docs/package-mpi.md says what to use instead"
                                : ""));
            }
            output.writeTo(jar);
            return packagePrefix + mainClassOf(unit, source);
        }
    }

    /**
     * The compiler reports bytes that it cannot decode as an error, but still compiles the file. This prints one
     * warning instead.
     */
    private static DiagnosticListener<JavaFileObject> encodingWarner() {
        Set<String> warned = new HashSet<>();
        return diagnostic -> {
            if (!"compiler.err.illegal.char.for.encoding".equals(diagnostic.getCode())) {
                System.err.println(diagnostic);
            } else if (warned.add(diagnostic.getSource().getName())) {
                Console.say(diagnostic.getSource().getName()
                        + " is not UTF-8, so some of its characters are lost. Save it as UTF-8, or convert it"
                        + " with iconv -f latin1 -t utf-8");
            }
        };
    }

    private static Path rootOf(Path source, String packagePrefix) {
        Path folder = source.toAbsolutePath().normalize().resolveSibling("");
        if (packagePrefix.isEmpty() || !folder.endsWith(packagePrefix.replace('.', '/'))) {
            return folder;
        }
        return folder.resolve(packagePrefix.replaceAll("[^.]+\\.", "../")).normalize();
    }

    /** The first class that declares a main method, or else the first, which may inherit one. */
    private static String mainClassOf(CompilationUnitTree unit, Path source) {
        List<ClassTree> classes = unit.getTypeDecls().stream()
                .filter(ClassTree.class::isInstance)
                .map(ClassTree.class::cast)
                .toList();
        return Stream.concat(classes.stream().filter(SourceCompiler::declaresMain), classes.stream())
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(source + " has no class and no main method"))
                .getSimpleName()
                .toString();
    }

    private static boolean declaresMain(ClassTree type) {
        for (Tree member : type.getMembers()) {
            if (member instanceof MethodTree method && method.getName().contentEquals("main")) {
                return true;
            }
        }
        return false;
    }

    private static final class InMemory extends ForwardingJavaFileManager<JavaFileManager> {
        private final Map<String, ByteArrayOutputStream> classFiles = new HashMap<>();

        InMemory(JavaFileManager files) {
            super(files);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(
                Location location, String className, JavaFileObject.Kind kind, FileObject sibling) {
            String name = className.replace('.', '/') + kind.extension;
            return new SimpleJavaFileObject(Path.of("/", name).toUri(), kind) {
                @Override
                public OutputStream openOutputStream() {
                    return classFiles.computeIfAbsent(name, _ -> new ByteArrayOutputStream());
                }
            };
        }

        void writeTo(Path jar) throws IOException {
            try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar))) {
                for (Map.Entry<String, ByteArrayOutputStream> classFile : classFiles.entrySet()) {
                    zip.putNextEntry(new ZipEntry(classFile.getKey()));
                    classFile.getValue().writeTo(zip);
                }
            }
        }
    }
}
