/**
 * The {@code oriel} command. It runs on the class path, as the ranks that it starts do. This declaration makes the compiler
 * refuse any inner package of the library that is not exported to the launcher by name.
 */
module dev.oriel.launcher {
    requires dev.oriel;
    requires dev.oriel.bench;
    requires dev.oriel.ffm;
    requires dev.oriel.rdma;
    requires dev.oriel.tools;
    requires info.picocli;
    requires jdk.compiler;
}
