package dev.oriel.wire;

/** The fields of one type of record. They are packed into its header, in the order in which they are added. */
public final class Codec {
    /** This is a Java record, so that the JIT treats the components of a constant field as constants too. */
    public record Field(RecordType type, int word, int shift, int bits) {}

    private final RecordType type;
    private int flagBits;
    private int ints;
    private int longs;

    Codec(RecordType type) {
        this.type = type;
    }

    Field addFlag() {
        return addBits(1);
    }

    /** An unsigned number. It shares one byte with the flags. */
    Field addBits(int bits) {
        flagBits += bits;
        return add(0, RecordFormat.FLAGS_SHIFT + flagBits - bits, bits);
    }

    /** The first int has room in the head. Each further pair takes the place of a long. */
    Field addInt() {
        ints++;
        return ints == 1
                ? add(0, Integer.SIZE, Integer.SIZE)
                : add(3 - ints / 2, ints % 2 * Integer.SIZE, Integer.SIZE);
    }

    Field addLong() {
        return add(++longs, 0, Long.SIZE);
    }

    private Field add(int word, int shift, int bits) {
        if (flagBits > Byte.SIZE || longs + ints / 2 > 2) {
            throw new AssertionError("the fields of " + type + " do not fit in a header");
        }
        return new Field(type, word, shift, bits);
    }
}
