package dev.oriel.ffm.pmi;

import java.util.function.IntFunction;

/** A job of one: no launcher started this process. */
final class SoloBootstrap implements Bootstrap {
    @Override
    public int rank() {
        return 0;
    }

    @Override
    public int size() {
        return 1;
    }

    @Override
    public IntFunction<byte[]> exchange(byte[] contribution) {
        return _ -> contribution;
    }

    @Override
    public void finish() {}

    @Override
    public void abort(int exitStatus) {
        Abort.alone(exitStatus);
    }
}
