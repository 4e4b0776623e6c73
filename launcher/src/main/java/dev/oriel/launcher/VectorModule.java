package dev.oriel.launcher;

/**
 * Gives a rank the Vector API once it runs, as the JVM does for an agent's modules. An incubator module in the boot
 * layer would print a warning on every rank.
 */
final class VectorModule {
    static final String NAME = "jdk.incubator.vector";

    /** Lets {@link #load} call the JDK, which has no public way to do this. */
    static final String JVM_FLAG = "--add-exports=java.base/jdk.internal.module=ALL-UNNAMED";

    private VectorModule() {}

    /** Oriel works without the module, so a JDK that has changed its internals costs only some speed. */
    static void load() {
        try {
            Class.forName("jdk.internal.module.Modules")
                    .getMethod("loadModule", String.class)
                    .invoke(null, NAME);
        } catch (ReflectiveOperationException notInThisJdk) {
            // Reductions use their scalar kernels.
        }
    }
}
