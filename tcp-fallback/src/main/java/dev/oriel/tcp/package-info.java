/** Fragments over TCP, for ranks that share neither memory nor RDMA. It also sets up RDMA's connections. */
@NullMarked
package dev.oriel.tcp;

import org.jspecify.annotations.NullMarked;
