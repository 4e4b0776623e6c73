package dev.oriel.conformance.mpi.programs;

import static mpi.MPI.DOUBLE;
import static mpi.MPI.INT;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.List;
import mpi.Datatype;
import mpi.MPI;
import mpi.MPIException;
import mpi.Status;
import mpi.Struct;

/** Derived datatypes, on two ranks or more. */
public final class OpenMpiDatatypes extends Program {
    private static Datatype committed(Datatype type) throws MPIException {
        type.commit();
        return type;
    }

    /** What some items of a type pick from 0, 1, 2 and so on. */
    private int[] picked(int count, Datatype type) throws MPIException {
        int[] got = new int[count * type.getSize()];
        world.sendRecv(direct(ints(40, i -> i)), count, committed(type), next, 0, got, got.length, INT, previous, 0);
        return got;
    }

    public void eachConstructorPicksItsElements() throws Exception {
        assertInts(picked(2, Datatype.createContiguous(2, INT)), 0, 1, 2, 3);
        assertInts(picked(2, Datatype.createVector(2, 1, 3, INT)), 0, 3, 4, 7);
        assertInts(picked(1, Datatype.createHVector(2, 2, 20, INT)), 0, 1, 5, 6);
        assertInts(picked(2, Datatype.createIndexed(new int[] {1, 2}, new int[] {4, 1}, INT)), 4, 1, 2, 8, 5, 6);
        assertInts(picked(1, Datatype.createHIndexed(new int[] {1, 1}, new int[] {8, 0}, INT)), 2, 0);
        assertInts(picked(3, Datatype.createResized(Datatype.createVector(2, 1, 4, INT), 0, 4)), 0, 4, 1, 5, 2, 6);
    }

    public void boundsCountElements() throws Exception {
        Datatype type = Datatype.createIndexed(new int[] {1, 2}, new int[] {6, 1}, DOUBLE);
        assertInts(
                new int[] {type.getSize(), type.getLb(), type.getExtent(), type.getTrueLb(), type.getTrueExtent()},
                3,
                1,
                6,
                1,
                6);
        assertInts(new int[] {MPI.DOUBLE_INT.getSize(), MPI.DOUBLE_INT.getExtent(), MPI.INT2.getExtent()}, 12, 16, 8);
    }

    public void aShortMessageFillsTheFirstPlacesAndLeavesTheGaps() throws Exception {
        Datatype column = committed(Datatype.createVector(3, 1, 2, INT));
        IntBuffer got = direct(-1, -1, -1, -1, -1);
        Status status = world.sendRecv(new int[] {7, 8}, 2, INT, next, 0, got, 1, column, previous, 0);
        assertInts(got, 7, -1, 8, -1, -1);
        assertInts(new int[] {status.getCount(column), status.getElements(column)}, MPI.UNDEFINED, 2);
    }

    public void collectivesTakeDerivedTypes() throws Exception {
        Datatype column = committed(Datatype.createResized(Datatype.createVector(2, 1, size, INT), 0, 4));
        IntBuffer matrix = MPI.newIntBuffer(2 * size);
        world.allGather(direct(rank, size + rank), 2, INT, matrix, 1, column);
        assertInts(matrix, ints(2 * size, i -> i));
    }

    public void packedValuesTravelTogether() throws Exception {
        byte[] packed = new byte[world.packSize(1, INT) + world.packSize(2, DOUBLE)];
        int end = world.pack(new double[] {0.5, rank}, 2, DOUBLE, packed, world.pack(new int[] {7}, 1, INT, packed, 0));
        world.sendRecvReplace(packed, end, MPI.PACKED, next, 0, previous, 0);
        int[] number = new int[1];
        double[] values = new double[2];
        assertEquals(end, world.unpack(packed, world.unpack(packed, 0, number, 1, INT), values, 2, DOUBLE));
        assertInts(number, 7);
        assertArrayEquals(new double[] {0.5, previous}, values);
    }

    public void structsTravelAsRecords() throws Exception {
        Particle particle = new Particle();
        ByteBuffer both = MPI.newByteBuffer(2 * particle.getExtent());
        Particle.Fields second = particle.getData(both, 1);
        second.set(rank, 0.25 + rank);
        world.sendRecvReplace(both, 2, particle.getType(), next, 0, previous, 0);
        assertEquals(List.of(previous, 0.25 + previous), second.values());
        assertEquals(24, particle.getExtent());
    }

    private static final class Particle extends Struct {
        private final int id = addInt();
        private final int place = addDouble(2);

        @Override
        protected Fields newData() {
            return new Fields();
        }

        final class Fields extends Struct.Data {
            void set(int number, double y) {
                putInt(id, number);
                putDouble(place, 1, y);
            }

            List<Number> values() {
                return List.of(getInt(id), getDouble(place, 1));
            }
        }
    }
}
