package dev.oriel.ffm.libc;

import java.util.Optional;

/** The processors whose calling convention, constants and system call numbers are known to fit this package. */
public enum Processor {
    AMD64(202, 17),
    AARCH64(98, 17),
    PPC64LE(221, 21),
    RISCV64(98, 17);

    final int futexCall;
    final int peerCredentialsOption;

    Processor(int futexCall, int peerCredentialsOption) {
        this.futexCall = futexCall;
        this.peerCredentialsOption = peerCredentialsOption;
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
