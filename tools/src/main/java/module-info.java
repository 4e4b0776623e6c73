/** The checker, the profiler and the status page that {@code oriel top} reads. */
@SuppressWarnings("module") // The launcher is built after it.
module dev.oriel.tools {
    requires dev.oriel.ffm;
    requires dev.oriel.rma;
    requires jdk.jfr;
    requires org.agrona;
    requires static java.instrument;

    exports dev.oriel.profile to
            dev.oriel.launcher;
    exports dev.oriel.tools to
            dev.oriel.launcher;

    provides dev.oriel.runtime.Tools with
            dev.oriel.tools.RankTools;
}
