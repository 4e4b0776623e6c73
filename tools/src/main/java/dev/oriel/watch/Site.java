package dev.oriel.watch;

/**
 * Where a program made a call. Equal sites are the same object.
 *
 * @param line as in {@code Heat.java:42}
 * @param entry the method of an array or a checkpoint that made the call for the program, or empty
 */
public record Site(String line, String entry) {}
