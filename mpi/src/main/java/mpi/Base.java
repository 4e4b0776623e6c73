package mpi;

import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.ValueLayout;

/** What a datatype is made of, and so which Java arrays can hold it. */
enum Base {
    /** Of a type without data, such as {@link MPI#LB}. */
    NONE(-1, JAVA_BYTE, byte.class),
    /** Also of a struct of several kinds of value. */
    BYTE(1, JAVA_BYTE, byte.class),
    CHAR(2, JAVA_CHAR, char.class),
    SHORT(3, JAVA_SHORT, short.class),
    BOOLEAN(4, JAVA_BOOLEAN, boolean.class),
    INT(5, JAVA_INT, int.class),
    LONG(6, JAVA_LONG, long.class),
    FLOAT(7, JAVA_FLOAT, float.class),
    DOUBLE(8, JAVA_DOUBLE, double.class),
    /** A message has a long in the place of each object. {@link Messages} says why. */
    OBJECT(12, JAVA_LONG, Object.class);

    /** MPJ Express's number for it. */
    final int code;

    @SuppressWarnings("ImmutableEnumChecker") // Layouts are immutable.
    final ValueLayout layout;

    final int bytes;
    final Class<?> arrayType;

    Base(int code, ValueLayout layout, Class<?> component) {
        this.code = code;
        this.layout = layout;
        bytes = (int) layout.byteSize();
        arrayType = component.arrayType();
    }

    /** The base of a struct that has both. */
    Base with(Base other) {
        if (this == other || this == NONE || other == NONE) {
            return this == NONE ? other : this;
        }
        if (this == OBJECT || other == OBJECT) {
            throw Errors.of(MPI.ERR_TYPE, "a struct cannot hold both objects and other values. Send them apart");
        }
        return BYTE;
    }
}
