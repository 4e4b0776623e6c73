/**
 * Three kernels of the NAS Parallel Benchmarks (Bailey and others, NASA report RNR-94-007), on any number of ranks. Each
 * checks its result against the published one. They are written to be read, and their times are no benchmark results.
 */
@NullMarked
package dev.oriel.examples.nas;

import org.jspecify.annotations.NullMarked;
