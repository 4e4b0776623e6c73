package dev.oriel.launcher;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RankJvmTest {
    /** The JVM ignores a compile command that matches nothing. */
    @Test
    void eachMethodOfACompileCommandExists() throws ClassNotFoundException {
        for (String name : Stream.concat(RankJvm.NOT_INLINED.stream(), Stream.of(RankJvm.NOT_COMPILED))
                .toList()) {
            String[] parts = name.split("::", 2);
            assertTrue(
                    Arrays.stream(Class.forName(parts[0]).getDeclaredMethods())
                            .anyMatch(method -> method.getName().equals(parts[1])),
                    name);
        }
    }
}
