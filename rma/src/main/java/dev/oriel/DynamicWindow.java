package dev.oriel;

import java.lang.foreign.MemorySegment;

/**
 * A window that begins empty, and to which each rank attaches memory on its own.
 *
 * <p>An origin does not know what a target has attached. So an operation outside the attached memory changes nothing,
 * and throws {@link IndexOutOfBoundsException} no later than the next flush or the end of the epoch.
 */
public interface DynamicWindow extends Window {
    /**
     * Lets the other members reach some memory, until it is detached or its arena or the window is closed.
     *
     * @return the offset at which they reach its first byte: nonzero, below 2<sup>40</sup>. Offsets are reused oldest
     *     first, so a stale offset stays invalid until about a terabyte more has been attached
     * @throws IllegalArgumentException if the memory is on the heap, read-only or confined to a thread
     * @throws IllegalStateException if the window or the memory's arena is closed
     * @throws OutOfResourcesException if the memory cannot be registered, or what is attached leaves no room among the
     *     offsets
     */
    long attach(MemorySegment memory);

    /**
     * Detaches memory. On return no operation touches it any more.
     *
     * @param offset what {@link #attach} returned
     * @throws IllegalArgumentException if no memory is attached at that offset
     * @throws IllegalStateException if the window is closed
     */
    void detach(long offset);
}
