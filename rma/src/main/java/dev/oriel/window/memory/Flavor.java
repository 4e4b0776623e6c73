package dev.oriel.window.memory;

/** Where a window's memory comes from. */
public enum Flavor {
    ALLOCATED,
    EXPOSED,
    DYNAMIC
}
