package dev.oriel.ffm.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.oriel.ffm.verbs.generated.verbs_h;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.StructLayout;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Holds the committed bindings against the C compiler and the headers of this host. */
class LayoutTest {
    private static final Path HEADERS = Path.of("..", "native-headers");
    private static final Pattern KEPT = Pattern.compile("--include-(struct|union|constant) ((?:ibv|IBV)_\\w+)");

    /** Each C expression, and its value according to the bindings. */
    private final Map<String, Long> facts = new LinkedHashMap<>();

    @Test
    @Timeout(60)
    void sizesOffsetsAndConstantsAreTheCompilers(@TempDir Path folder) throws Exception {
        assumeTrue(Files.exists(Path.of("/usr/include/infiniband/verbs.h")), "needs verbs.h, from libibverbs-dev");
        assumeTrue(Files.isExecutable(Path.of("/usr/bin/cc")), "needs a C compiler");
        Matcher kept = KEPT.matcher(Files.readString(HEADERS.resolve("types.txt")));
        while (kept.find()) {
            describe(kept.group(1), kept.group(2));
        }
        assertEquals(208, facts.get("offsetof(struct ibv_context, ops.post_send)"));

        Path source = Files.writeString(
                folder.resolve("layout.c"),
                facts.entrySet().stream()
                        .map(fact -> "_Static_assert(%s == %d, \"\");\n".formatted(fact.getKey(), fact.getValue()))
                        .collect(Collectors.joining("", "#include <stddef.h>\n#include \"oriel_verbs.h\"\n", "")));
        Process compiler = new ProcessBuilder("cc", "-fsyntax-only", "-I", HEADERS.toString(), source.toString())
                .redirectErrorStream(true)
                .start();
        String complaints = new String(compiler.getInputStream().readAllBytes(), UTF_8);
        assertEquals(0, compiler.waitFor(), complaints);
    }

    private void describe(String kind, String name) throws ReflectiveOperationException {
        if (kind.equals("constant")) {
            facts.put(name, ((Number) verbs_h.class.getMethod(name).invoke(null)).longValue());
            return;
        }
        Method layoutOf =
                Class.forName(verbs_h.class.getPackageName() + "." + name).getMethod("layout");
        GroupLayout layout = (GroupLayout) layoutOf.invoke(null);
        // libibverbs appends to this struct, but the function that we call fills only its oldest part.
        if (!name.equals("ibv_port_attr")) {
            facts.put("sizeof(%s %s)".formatted(kind, name), layout.byteSize());
        }
        describeMembers(kind + " " + name, "", layout, 0);
    }

    private void describeMembers(String type, String prefix, GroupLayout group, long start) {
        long offset = start;
        for (MemoryLayout member : group.memberLayouts()) {
            String name = member.name().orElse("");
            // Anonymous unions have made-up names, and unused or private members get renamed between releases.
            if (name.startsWith("$anon")) {
                describeMembers(type, prefix, (GroupLayout) member, offset);
            } else if (!name.isEmpty() && !name.startsWith("_")) {
                facts.put("offsetof(%s, %s%s)".formatted(type, prefix, name), offset);
                facts.put("sizeof(((%s *) 0)->%s%s)".formatted(type, prefix, name), member.byteSize());
                if (member instanceof GroupLayout nested) {
                    describeMembers(type, prefix + name + ".", nested, offset);
                }
            }
            offset += group instanceof StructLayout ? member.byteSize() : 0;
        }
    }
}
