package dev.oriel.ffm.libc;

import java.util.Optional;

/** The processors whose calling convention, constants and system call numbers are known to fit this package. */
public enum Processor {
    AMD64(202),
    AARCH64(98),
    PPC64LE(221),
    RISCV64(98);

    final int futexCall;

    Processor(int futexCall) {
        this.futexCall = futexCall;
    }

    /** Finds one by the value of {@code os.arch}. */
    public static Optional<Processor> named(String architecture) {
        for (Processor processor : values()) {
            if (processor.name().equalsIgnoreCase(architecture)) {
                return Optional.of(processor);
            }
        }
        return Optional.empty();
    }

    /** @throws UnsupportedOperationException on any other */
    public static Processor current() {
        String architecture = System.getProperty("os.arch");
        Optional<Processor> processor = named(architecture);
        if (processor.isEmpty()) {
            throw new UnsupportedOperationException("Oriel does not know the system calls of " + architecture
                    + ". It runs on amd64, aarch64, ppc64le and riscv64");
        }
        return processor.get();
    }
}
