package mpi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.lang.foreign.MemorySegment;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Items in an array of objects. Packed, they are one stream of Java serialisation, which starts with their number. */
final class ObjectData extends Data {
    private final Object[] array;
    private final int start;
    private @Nullable MemorySegment serialised;

    ObjectData(Object[] array, int start, TypeMap type, long count) {
        super(type, count);
        this.array = array;
        this.start = start;
    }

    int objects() {
        return (int) (count * type.size / Long.BYTES);
    }

    Class<?> arrayType() {
        return array.getClass();
    }

    @Override
    long bytes() {
        return packed().byteSize();
    }

    @Override
    MemorySegment packed() {
        if (serialised == null) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
                out.writeInt(objects());
                for (long index : indices()) {
                    out.writeObject(array[start + (int) index]);
                }
            } catch (IOException e) {
                throw Errors.of(MPI.ERR_TYPE, "an object cannot be serialised (" + e + "). Make it Serializable", e);
            }
            serialised = MemorySegment.ofArray(bytes.toByteArray());
        }
        return serialised;
    }

    /** The stream applies the JVM's own filter, {@code jdk.serialFilter}. */
    @Override
    void fill(MemorySegment packed) {
        serialised = null;
        try (ObjectInputStream in = new ProgramsInput(new ByteArrayInputStream(packed.toArray(JAVA_BYTE)))) {
            int sent = in.readInt();
            long[] indices = indices();
            if (sent > indices.length) {
                throw Errors.of(
                        MPI.ERR_TRUNCATE,
                        sent + " objects came, and the call has room for " + indices.length + ". Give a larger count");
            }
            for (int i = 0; i < sent; i++) {
                array[start + (int) indices[i]] = in.readObject();
            }
        } catch (IOException | ClassNotFoundException | ArrayStoreException e) {
            throw Errors.of(
                    MPI.ERR_TYPE,
                    "what came cannot be read into the " + array.getClass().getSimpleName() + " (" + e
                            + "). Send objects that it can hold, and that jdk.serialFilter allows",
                    e);
        }
    }

    /** The places of the objects, from the start: what packing an array of all places leaves. */
    private long[] indices() {
        long[] all = LongStream.range(0, type.span(count) / Long.BYTES).toArray();
        return new SegmentData(MemorySegment.ofArray(all), type, count).packed().toArray(JAVA_LONG_UNALIGNED);
    }

    /** By itself a stream asks this package's class loader, which does not know a program that was run from source. */
    private static final class ProgramsInput extends ObjectInputStream {
        ProgramsInput(InputStream in) throws IOException {
            super(in);
        }

        @Override
        protected Class<?> resolveClass(ObjectStreamClass description) throws IOException, ClassNotFoundException {
            try {
                return Class.forName(description.getName(), false, World.loader());
            } catch (ClassNotFoundException perhapsPrimitive) {
                return super.resolveClass(description);
            }
        }
    }
}
