package dev.oriel;

/**
 * How an accumulate or a reduction combines two elements.
 *
 * <p>The <i>integers</i> are {@code byte}, {@code short}, {@code int}, {@code long} and the unsigned {@code char};
 * their arithmetic wraps as Java's does. The <i>numbers</i> are the integers, {@code float} and {@code double}. A
 * <i>pair</i> is a struct of a value ({@code short}, {@code int}, {@code long}, {@code float} or {@code double}) and
 * then an index ({@code int} or {@code long}), with any padding. A <i>complex number</i> is a struct of two doubles or
 * of two floats, and nothing else. An operator that does not apply to an element is refused with {@link
 * IllegalArgumentException}. A reduction of a single element returns it unchanged.
 */
public enum Op {
    /** The sum of numbers, or of complex numbers. */
    SUM,
    /** The product of numbers. */
    PRODUCT,
    /** The lesser of numbers, as by {@link Math#min}. */
    MIN,
    /** The greater of numbers, as by {@link Math#max}. */
    MAX,
    /** The bitwise and of integers. */
    BIT_AND,
    /** The bitwise or of integers. */
    BIT_OR,
    /** The bitwise exclusive or of integers. */
    BIT_XOR,
    /** The logical and of booleans or integers: anything but 0 is true, and the result is 0 or 1. */
    AND,
    /** The logical or of booleans or integers: anything but 0 is true, and the result is 0 or 1. */
    OR,
    /** The logical exclusive or of booleans or integers: anything but 0 is true, and the result is 0 or 1. */
    XOR,
    /** The pair with the lesser value, in the order of {@link Double#compare}; a tie goes to the lower index. */
    MIN_LOCATION,
    /** The pair with the greater value, in the order of {@link Double#compare}; a tie goes to the lower index. */
    MAX_LOCATION,
    /** The new element, of any kind: an atomic write. Not for collectives. */
    REPLACE,
    /** The old element, of any kind: with a fetching call, an atomic read. Not for collectives. */
    NO_OP,
    /** The lesser of integers whose bits are read as unsigned, as by {@link Long#compareUnsigned}. */
    UNSIGNED_MIN,
    /** The greater of integers whose bits are read as unsigned, as by {@link Long#compareUnsigned}. */
    UNSIGNED_MAX
}
