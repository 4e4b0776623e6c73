package dev.oriel.conformance;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Runs a method, whose one parameter is the world, on each rank of a {@link Job}: once for each fabric and number of
 * ranks. The ranks of a job are threads that share the test's instance, and each job gets a new instance.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@TestTemplate
@ExtendWith(EveryTransport.class)
public @interface OnEveryTransport {
    /** The sizes of the jobs. A mixed job needs three ranks, and four to use all three transports. */
    int[] ranks() default {1, 2, 3, 5};

    Fabric[] fabrics() default {Fabric.SHM, Fabric.TCP, Fabric.RDMA, Fabric.MIXED};

    /** Settings, each as {@code name=value}. */
    String[] settings() default {};

    /** The deadline of each job. */
    int seconds() default Job.DEFAULT_SECONDS;
}
