package mpi;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A record type that lies in a byte buffer. A subclass adds its fields in order, and each {@code add} returns the number by
 * which its {@link Data} reaches that field: its offset in bytes. There is no padding between fields.
 */
@SuppressWarnings({"TypeParameterUnusedInFormals", "unchecked"}) // The signatures are Open MPI's.
public abstract class Struct {
    private final List<Datatype> types = new ArrayList<>();
    private final IntStream.Builder offsets = IntStream.builder();
    private final IntStream.Builder lengths = IntStream.builder();
    private int end;
    private @Nullable Datatype type;

    public Struct() {}

    protected abstract Data newData();

    /** No field can be added afterwards. */
    public final synchronized Datatype getType() throws MPIException {
        if (type == null) {
            type = Datatype.createStruct(
                    lengths.build().toArray(), offsets.build().toArray(), types.toArray(new Datatype[0]));
        }
        return type;
    }

    public final int getExtent() throws MPIException {
        return getType().getExtent();
    }

    public final <T extends Data> T getData(ByteBuffer buffer) throws MPIException {
        return view(buffer, 0);
    }

    public final <T extends Data> T getData(ByteBuffer buffer, int index) throws MPIException {
        return view(buffer, index * getExtent());
    }

    public final <T extends Data> T getData(byte[] array) throws MPIException {
        return getData(array, 0);
    }

    public final <T extends Data> T getData(byte[] array, int index) throws MPIException {
        return getData(MPI.slice(array, 0), index);
    }

    /** Sets the offset of the next field. */
    public final Struct setOffset(int offset) {
        if (offset < end) {
            throw Errors.of(
                    MPI.ERR_ARG, "the offset " + offset + " lies in an earlier field. Give " + end + " or more");
        }
        end = offset;
        return this;
    }

    public final int addByte() {
        return addByte(1);
    }

    public final int addByte(int length) {
        return addData(MPI.BYTE, length);
    }

    public final int addChar() {
        return addChar(1);
    }

    public final int addChar(int length) {
        return addData(MPI.CHAR, length);
    }

    public final int addShort() {
        return addShort(1);
    }

    public final int addShort(int length) {
        return addData(MPI.SHORT, length);
    }

    public final int addInt() {
        return addInt(1);
    }

    public final int addInt(int length) {
        return addData(MPI.INT, length);
    }

    public final int addLong() {
        return addLong(1);
    }

    public final int addLong(int length) {
        return addData(MPI.LONG, length);
    }

    public final int addFloat() {
        return addFloat(1);
    }

    public final int addFloat(int length) {
        return addData(MPI.FLOAT, length);
    }

    public final int addDouble() {
        return addDouble(1);
    }

    public final int addDouble(int length) {
        return addData(MPI.DOUBLE, length);
    }

    public final int addStruct(Struct struct) throws MPIException {
        return addStruct(struct, 1);
    }

    public final int addStruct(Struct struct, int length) throws MPIException {
        return addData(struct.getType(), length);
    }

    public final int addData(Datatype fieldType) throws MPIException {
        return addData(fieldType, 1);
    }

    public final int addData(Datatype fieldType, int length) throws MPIException {
        if (type != null) {
            throw Errors.of(MPI.ERR_TYPE, "the Struct is in use. Add all its fields first");
        }
        int offset = end;
        end = Errors.requireInt(
                offset + Errors.requireCount(length) * Datatype.mapOf(fieldType).extent());
        types.add(fieldType);
        offsets.add(offset);
        lengths.add(length);
        return offset;
    }

    private <T extends Data> T view(ByteBuffer buffer, int offset) {
        Data data = newData();
        data.buffer = buffer;
        data.offset = offset;
        return (T) data;
    }

    /** One record in a buffer. */
    @SuppressWarnings({"ClassCanBeStatic", "SameNameButDifferent"}) // Subclasses are compiled to pass their Struct.
    public abstract class Data {
        @SuppressWarnings("NullAway.Init") // A program gets a record only from getData, which sets it.
        private ByteBuffer buffer;

        private int offset;

        public Data() {}

        public final ByteBuffer getBuffer() {
            return MPI.slice(buffer, offset);
        }

        protected final ByteBuffer getBuffer(Datatype fieldType, int field) {
            return getBuffer(fieldType, field, 0);
        }

        protected final ByteBuffer getBuffer(Datatype fieldType, int field, int index) throws MPIException {
            return MPI.slice(buffer, at(fieldType, field, index));
        }

        protected final <S extends Struct, D extends Data> D getData(S struct, int field) {
            return getData(struct, field, 0);
        }

        protected final <S extends Struct, D extends Data> D getData(S struct, int field, int index) {
            return ((Struct) struct).view(buffer, at(struct.getType(), field, index));
        }

        protected final byte getByte(int field) {
            return getByte(field, 0);
        }

        protected final byte getByte(int field, int index) {
            return buffer.get(at(MPI.BYTE, field, index));
        }

        protected final void putByte(int field, byte value) {
            putByte(field, 0, value);
        }

        protected final void putByte(int field, int index, byte value) {
            buffer.put(at(MPI.BYTE, field, index), value);
        }

        protected final char getChar(int field) {
            return getChar(field, 0);
        }

        protected final char getChar(int field, int index) {
            return buffer.getChar(at(MPI.CHAR, field, index));
        }

        protected final void putChar(int field, char value) {
            putChar(field, 0, value);
        }

        protected final void putChar(int field, int index, char value) {
            buffer.putChar(at(MPI.CHAR, field, index), value);
        }

        protected final short getShort(int field) {
            return getShort(field, 0);
        }

        protected final short getShort(int field, int index) {
            return buffer.getShort(at(MPI.SHORT, field, index));
        }

        protected final void putShort(int field, short value) {
            putShort(field, 0, value);
        }

        protected final void putShort(int field, int index, short value) {
            buffer.putShort(at(MPI.SHORT, field, index), value);
        }

        protected final int getInt(int field) {
            return getInt(field, 0);
        }

        protected final int getInt(int field, int index) {
            return buffer.getInt(at(MPI.INT, field, index));
        }

        protected final void putInt(int field, int value) {
            putInt(field, 0, value);
        }

        protected final void putInt(int field, int index, int value) {
            buffer.putInt(at(MPI.INT, field, index), value);
        }

        protected final long getLong(int field) {
            return getLong(field, 0);
        }

        protected final long getLong(int field, int index) {
            return buffer.getLong(at(MPI.LONG, field, index));
        }

        protected final void putLong(int field, long value) {
            putLong(field, 0, value);
        }

        protected final void putLong(int field, int index, long value) {
            buffer.putLong(at(MPI.LONG, field, index), value);
        }

        protected final float getFloat(int field) {
            return getFloat(field, 0);
        }

        protected final float getFloat(int field, int index) {
            return buffer.getFloat(at(MPI.FLOAT, field, index));
        }

        protected final void putFloat(int field, float value) {
            putFloat(field, 0, value);
        }

        protected final void putFloat(int field, int index, float value) {
            buffer.putFloat(at(MPI.FLOAT, field, index), value);
        }

        protected final double getDouble(int field) {
            return getDouble(field, 0);
        }

        protected final double getDouble(int field, int index) {
            return buffer.getDouble(at(MPI.DOUBLE, field, index));
        }

        protected final void putDouble(int field, double value) {
            putDouble(field, 0, value);
        }

        protected final void putDouble(int field, int index, double value) {
            buffer.putDouble(at(MPI.DOUBLE, field, index), value);
        }

        private int at(Datatype fieldType, int field, int index) {
            return offset + field + index * (int) Datatype.mapOf(fieldType).extent();
        }
    }
}
