/** The benchmarks. They run on the class path, so this only lets the compiler check what they use of other modules. */
@SuppressWarnings({"module", "requires-automatic"}) // The launcher is built after it.
module dev.oriel.bench {
    requires HdrHistogram;
    requires com.google.gson;
    requires dev.oriel;
    requires dev.oriel.mpi;
    requires info.picocli;
    requires java.desktop;
    requires jdk.management;
    requires org.jfree.jfreechart;

    exports dev.oriel.bench to
            dev.oriel.launcher;
}
