package dev.oriel.data.file;

import static dev.oriel.data.file.Disk.CHUNK_BYTES;

import dev.oriel.Communicator;
import dev.oriel.data.Box;
import dev.oriel.data.GlobalArray;
import dev.oriel.data.common.ElementType;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.AsynchronousFileChannel;
import java.util.Arrays;

/**
 * Reads a file in Fortran order, which holds one <i>slab</i> for each index of the last axis. Each element of a slab
 * belongs in another row of the array, so a <i>tile</i> takes the same run from several slabs, and is transposed before
 * it is put.
 */
final class FortranTiles {
    /** With 16 slabs, a tile's rows span whole cache lines, and each read is still 64 KiB long. */
    private static final int LEAST_SLABS = 16;

    private final AsynchronousFileChannel file;
    private final NpyHeader header;
    private final GlobalArray array;
    private final ElementType type;
    private final int lastAxis;
    private final long[] slabShape;
    private final long slabs;
    private final long slabElements;

    FortranTiles(AsynchronousFileChannel file, NpyHeader header, GlobalArray array) {
        this.file = file;
        this.header = header;
        this.array = array;
        type = ElementType.of(array);
        lastAxis = array.shape().length - 1;
        slabShape = Arrays.copyOf(array.shape(), lastAxis);
        slabs = array.shape()[lastAxis];
        slabElements = type.bytesOf(slabShape) / type.bytes;
    }

    /** Puts this rank's share of the tiles into the array. */
    void read(Communicator members) throws IOException {
        if (slabs == 0 || slabElements == 0) {
            return;
        }
        long length = Math.min(slabElements, CHUNK_BYTES / type.bytes / Math.min(slabs, LEAST_SLABS));
        long depth = Math.min(slabs, CHUNK_BYTES / type.bytes / length);
        long tilesPerSlab = Math.ceilDiv(slabElements, length);
        long tiles = tilesPerSlab * Math.ceilDiv(slabs, depth);
        try (Arena arena = members.newArena()) {
            MemorySegment runs = arena.allocate(length * depth * type.bytes, Long.BYTES);
            MemorySegment rows = arena.allocate(runs.byteSize(), Long.BYTES);
            long end = tiles * (members.rank() + 1) / members.size();
            for (long i = tiles * members.rank() / members.size(); i < end; i++) {
                long first = i % tilesPerSlab * length;
                long slab = i / tilesPerSlab * depth;
                Tile tile =
                        new Tile(first, Math.min(length, slabElements - first), slab, Math.min(depth, slabs - slab));
                fetch(tile, runs.asSlice(0, tile.length * tile.depth * type.bytes));
                put(tile, runs, rows);
            }
        }
    }

    private record Tile(long first, long length, long firstSlab, long depth) {}

    private void fetch(Tile tile, MemorySegment runs) throws IOException {
        // Whole slabs are contiguous in the file, so one read fetches them all.
        long readBytes = tile.length == slabElements ? runs.byteSize() : tile.length * type.bytes;
        for (long i = 0; i * readBytes < runs.byteSize(); i++) {
            long offset = header.dataOffset() + ((tile.firstSlab + i) * slabElements + tile.first) * type.bytes;
            Disk.read(file, offset, runs.asSlice(i * readBytes, readBytes).asByteBuffer());
        }
        header.makeNative(type, runs);
    }

    private void put(Tile tile, MemorySegment runs, MemorySegment rows) {
        long done = 0;
        for (Box section : Runs.boxesOf(slabShape, true, tile.first, tile.length)) {
            long[] start = new long[lastAxis + 1];
            long[] size = new long[lastAxis + 1];
            long[] strides = new long[lastAxis + 1];
            for (int axis = 0; axis < lastAxis; axis++) {
                start[axis] = section.start(axis);
                size[axis] = section.size(axis);
                strides[axis] = axis == 0 ? type.bytes : strides[axis - 1] * size[axis - 1];
            }
            start[lastAxis] = tile.firstSlab;
            size[lastAxis] = tile.depth;
            strides[lastAxis] = tile.length * type.bytes;
            Box box = Box.of(start, size);
            transpose(runs.asSlice(done * type.bytes), strides, box, rows);
            array.put(box, rows);
            done += section.elements();
        }
    }

    /** Copies a box's elements, which lie so many bytes apart along each axis, into C order. */
    private void transpose(MemorySegment source, long[] strides, Box box, MemorySegment rows) {
        long[] index = new long[strides.length];
        long bytes = box.elements() * type.bytes;
        for (long from = 0, to = 0; to < bytes; to += type.bytes) {
            MemorySegment.copy(source, from, rows, to, type.bytes);
            for (int axis = lastAxis; axis >= 0; axis--) {
                from += strides[axis];
                if (++index[axis] < box.size(axis)) {
                    break;
                }
                from -= index[axis] * strides[axis];
                index[axis] = 0;
            }
        }
    }
}
