package mpi;

/** The calls that start ranks or connect jobs. An Oriel job has the ranks that it began with, so they all refuse. */
abstract class Spawning extends MpiJavaCollectives {
    Spawning(String name) {
        super(name);
    }

    private static MPIException unsupported() {
        return Errors.unsupported("spawning ranks or connecting jobs");
    }

    public static String openPort() throws MPIException {
        throw unsupported();
    }

    public static String openPort(Info info) throws MPIException {
        throw unsupported();
    }

    public static void closePort(String port) throws MPIException {
        throw unsupported();
    }

    public Intercomm accept(String port, int root) throws MPIException {
        throw unsupported();
    }

    public Intercomm accept(String port, Info info, int root) throws MPIException {
        throw unsupported();
    }

    public Intercomm connect(String port, int root) throws MPIException {
        throw unsupported();
    }

    public Intercomm connect(String port, Info info, int root) throws MPIException {
        throw unsupported();
    }

    public static void publishName(String service, String port) throws MPIException {
        throw unsupported();
    }

    public static void publishName(String service, Info info, String port) throws MPIException {
        throw unsupported();
    }

    public static void unpublishName(String service, String port) throws MPIException {
        throw unsupported();
    }

    public static void unpublishName(String service, Info info, String port) throws MPIException {
        throw unsupported();
    }

    public static String lookupName(String service) throws MPIException {
        throw unsupported();
    }

    public static String lookupName(String service, Info info) throws MPIException {
        throw unsupported();
    }

    public Intercomm spawn(String command, String[] args, int ranks, Info info, int root, int[] errorCodes)
            throws MPIException {
        throw unsupported();
    }

    public Intercomm spawnMultiple(
            String[] commands, String[][] args, int[] ranks, Info[] infos, int root, int[] errorCodes)
            throws MPIException {
        throw unsupported();
    }
}
