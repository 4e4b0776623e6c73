package dev.oriel.launcher;

import java.lang.module.ModuleFinder;
import java.util.List;

/**
 * Loads the Vector API into a rank's running JVM, through an internal class of the JDK. The only promised way is
 * {@code --add-modules}, with which every rank would print a warning about incubator modules. {@code VectorModuleTest}
 * fails on a JDK that has changed that class.
 */
final class VectorModule {
    private static final String NAME = "jdk.incubator.vector";

    /** Lets {@link #load} call the internal class. */
    static final String JVM_FLAG = "--add-exports=java.base/jdk.internal.module=ALL-UNNAMED";

    private VectorModule() {}

    /** Does nothing if the JDK refuses. Oriel works without the module, and only large reductions are slower. */
    static void load() {
        try {
            Class.forName("jdk.internal.module.Modules")
                    .getMethod("loadModule", String.class)
                    .invoke(null, NAME);
        } catch (ReflectiveOperationException notInThisJdk) {
            // Reductions use their scalar kernels.
        }
    }

    /** The options with which a source file can use the module. The compiler would refuse them if the JDK lacked it. */
    static List<String> compilerOptions() {
        return ModuleFinder.ofSystem().find(NAME).isPresent()
                ? List.of("--add-modules=" + NAME, "-Xlint:-incubating")
                : List.of();
    }
}
