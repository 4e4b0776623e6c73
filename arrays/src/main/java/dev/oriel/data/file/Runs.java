package dev.oriel.data.file;

import dev.oriel.data.Box;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Maps a run of consecutive elements in a file to boxes of the array. */
final class Runs {
    private Runs() {}

    /**
     * Cuts a run into boxes, at most two for each axis. The boxes, and the elements within each, are in the file's
     * order.
     */
    static List<Box> boxesOf(long[] shape, boolean fortranOrder, long first, long count) {
        List<Box> boxes = new ArrayList<>();
        for (long done = 0; done < count; done += boxes.getLast().elements()) {
            long[] start = new long[shape.length];
            long[] size = new long[shape.length];
            Arrays.fill(size, 1);
            long stride = 1;
            boolean grows = true;
            for (int i = 0; i < shape.length; i++) {
                int axis = fortranOrder ? i : shape.length - 1 - i;
                start[axis] = (first + done) / stride % shape[axis];
                if (grows) {
                    size[axis] = Math.min(shape[axis] - start[axis], (count - done) / stride);
                    grows = size[axis] == shape[axis];
                }
                stride *= shape[axis];
            }
            boxes.add(Box.of(start, size));
        }
        return boxes;
    }
}
