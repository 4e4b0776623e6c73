package dev.oriel.bench;

/**
 * What one measurement found. Times and allocation are per operation.
 *
 * @param allocatedBytes on the Java heap, by all threads of all ranks that took part
 * @param batch the steps between two readings of the clock
 * @param samples the batches timed
 * @param warm whether the warm-up ended because the JIT had finished, and not because its time was up
 */
record Timing(double medianNanos, double p99Nanos, double allocatedBytes, int batch, int samples, boolean warm) {}
