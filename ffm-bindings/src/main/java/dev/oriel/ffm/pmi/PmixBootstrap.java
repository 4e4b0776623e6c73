package dev.oriel.ffm.pmi;

import dev.oriel.ffm.pmix.Pmix;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.IntFunction;

/** The PMIx client, for {@code srun --mpi=pmix} and Open MPI's {@code mpirun}. */
final class PmixBootstrap implements Bootstrap {
    private static final String USUAL_LIBRARY = "libpmix.so.2";

    private final Pmix pmix;
    private final int size;
    private int round;

    private PmixBootstrap(Pmix pmix) {
        this.pmix = pmix;
        size = pmix.jobSize();
    }

    static Bootstrap connect(Optional<String> chosenLibrary) {
        String library = chosenLibrary.orElse(USUAL_LIBRARY);
        try {
            return new PmixBootstrap(new Pmix(library));
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw new LauncherException(
                    "the launcher speaks PMIx, but " + library + " cannot reach it (" + e.getMessage()
                            + "); set ORIEL_PMIX_LIBRARY to the path of the launcher's own libpmix,"
                            + " or use srun --mpi=pmi2",
                    e);
        }
    }

    @Override
    public int rank() {
        return pmix.rank();
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public IntFunction<byte[]> exchange(byte[] contribution) {
        String key = "oriel-" + round++;
        try {
            // A spare byte, so that no value is empty.
            pmix.put(key, Arrays.copyOf(contribution, contribution.length + 1));
            pmix.fence();
            return owner -> get(key, owner);
        } catch (IllegalStateException e) {
            throw new LauncherException("rank " + rank() + " cannot join the job: " + e.getMessage(), e);
        }
    }

    private byte[] get(String key, int owner) {
        try {
            byte[] value = pmix.get(owner, key);
            return Arrays.copyOf(value, value.length - 1);
        } catch (IllegalStateException e) {
            throw new LauncherException(
                    "rank " + rank() + " cannot get rank " + owner + "'s address from the launcher: " + e.getMessage(),
                    e);
        }
    }

    @Override
    public void finish() {
        try {
            pmix.finish();
        } catch (IllegalStateException launcherGone) {
            // The program's work is done, and there is no one left to tell.
        }
    }

    @Override
    public void abort(int exitStatus) {
        Abort.through(() -> pmix.abort(exitStatus, "the program aborted the job"), exitStatus);
    }
}
