package dev.oriel.conformance.failure.sweep;

/**
 * One entry of the sweep. Its script runs on every rank, once with a fault and once more with new values. It prepares,
 * makes the call inside {@link Stage#call}, and checks the result.
 *
 * @param needsPeers whether the call waits for the other ranks' programs, and not only for their agents
 * @param callsBack whether the call runs code of the program's, which marks itself with {@link Stage#inCallback}
 */
record Call(String name, Script script, boolean needsPeers, boolean callsBack) {
    interface Script {
        void run(Stage stage) throws Exception;
    }

    static Call joint(String name, Script script) {
        return new Call(name, script, true, false);
    }

    static Call oneSided(String name, Script script) {
        return new Call(name, script, false, false);
    }

    static Call withCallback(String name, Script script) {
        return new Call(name, script, true, true);
    }
}
