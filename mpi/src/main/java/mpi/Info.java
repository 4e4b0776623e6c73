package mpi;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Hints, as keys with values in the order in which they were set. Oriel takes none of them. */
public final class Info implements Freeable, Cloneable {
    private final Map<String, String> hints = Collections.synchronizedMap(new LinkedHashMap<>());
    private boolean isFreed;

    public Info() throws MPIException {}

    public void set(String key, String value) throws MPIException {
        hints.put(key, value);
    }

    public @Nullable String get(String key) throws MPIException {
        return hints.get(key);
    }

    public void delete(String key) throws MPIException {
        if (hints.remove(key) == null) {
            throw Errors.of(MPI.ERR_INFO_NOKEY, "the Info has no key " + key + ". Test for it with get()");
        }
    }

    public int size() throws MPIException {
        return hints.size();
    }

    public String getKey(int index) throws MPIException {
        return Errors.translating(() -> List.copyOf(hints.keySet()).get(index));
    }

    @Override
    public Info clone() {
        return dup();
    }

    public Info dup() throws MPIException {
        Info copy = new Info();
        copy.hints.putAll(hints);
        return copy;
    }

    @Override
    public void free() throws MPIException {
        isFreed = true;
    }

    public boolean isNull() {
        return isFreed || equals(MPI.INFO_NULL);
    }
}
