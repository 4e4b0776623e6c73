package mpi;

/**
 * Where a datatype begins and ends, in bytes from its origin. The <i>true</i> bounds are those of its data. A
 * <i>marked</i> bound was set by the program, and holds in every type that is built from this one.
 */
record Bounds(long lower, long upper, boolean isLowerMarked, boolean isUpperMarked, long trueLower, long trueUpper) {
    /** Those of a type without data or markers, which count for nothing in a union. */
    static final Bounds NONE = new Bounds(0, 0, false, false, 0, 0);

    static Bounds ofData(long bytes) {
        return new Bounds(0, bytes, false, false, 0, bytes);
    }

    long extent() {
        return upper - lower;
    }

    /** Those of some copies, of which the first lies at an offset. */
    Bounds repeated(long offset, long count, long stride) {
        return count == 0
                ? NONE
                : shifted(offset).union(shifted(Math.addExact(offset, Math.multiplyExact(count - 1, stride))));
    }

    Bounds union(Bounds other) {
        if (equals(NONE) || other.equals(NONE)) {
            return equals(NONE) ? other : this;
        }
        Bounds data = hasData() ? this : other;
        Bounds otherData = other.hasData() ? other : this;
        return new Bounds(
                isLowerMarked == other.isLowerMarked
                        ? Math.min(lower, other.lower)
                        : (isLowerMarked ? this : other).lower,
                isUpperMarked == other.isUpperMarked
                        ? Math.max(upper, other.upper)
                        : (isUpperMarked ? this : other).upper,
                isLowerMarked || other.isLowerMarked,
                isUpperMarked || other.isUpperMarked,
                Math.min(data.trueLower, otherData.trueLower),
                Math.max(data.trueUpper, otherData.trueUpper));
    }

    /** MPI pads the end, as a C compiler pads a struct, unless it is marked. */
    Bounds aligned(int alignment) {
        long padding = isUpperMarked ? 0 : Math.floorMod(-extent(), alignment);
        return new Bounds(lower, upper + padding, isLowerMarked, isUpperMarked, trueLower, trueUpper);
    }

    Bounds marked(long newLower, long newExtent) {
        return new Bounds(newLower, newLower + newExtent, true, true, trueLower, trueUpper);
    }

    private boolean hasData() {
        return trueUpper > trueLower;
    }

    private Bounds shifted(long distance) {
        long ofData = hasData() ? distance : 0;
        return equals(NONE)
                ? this
                : new Bounds(
                        Math.addExact(lower, distance),
                        Math.addExact(upper, distance),
                        isLowerMarked,
                        isUpperMarked,
                        trueLower + ofData,
                        trueUpper + ofData);
    }
}
