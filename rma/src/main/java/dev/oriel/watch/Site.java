package dev.oriel.watch;

/**
 * Where a program made a call. There is one object for each.
 *
 * @param line as in {@code Heat.java:42}
 * @param entry the method of an array or a checkpoint that made the call on its behalf, or empty
 */
public record Site(String line, String entry) {}
