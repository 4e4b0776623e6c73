package dev.oriel.profile;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Writes calls in the Trace Event format: a process for each rank, and times in microseconds. */
final class TraceFile {
    private TraceFile() {}

    static void write(Summary summary, OutputStream out) throws IOException {
        String separator = "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n";
        for (RankProfile profile : summary.profiles) {
            // Perfetto keeps process and thread 0 for the kernel.
            int process = profile.rank() + 1;
            StringBuilder text = new StringBuilder(separator);
            separator = ",\n";
            text.append("{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":")
                    .append(process)
                    .append(",\"args\":{\"name\":\"rank ")
                    .append(profile.rank())
                    .append("\"}}");
            List<String> labels = profile.rows().stream()
                    .map(row -> "\"name\":" + quoted(row.call()) + ",\"args\":{\"line\":" + quoted(row.line()))
                    .toList();
            Map<Long, Integer> threads = new HashMap<>();
            for (RankProfile.Event event : profile.events().stream()
                    .sorted(Comparator.comparingLong(RankProfile.Event::startNanos))
                    .toList()) {
                // No two processes may share a thread's number.
                int thread = process + summary.ranks * threads.computeIfAbsent(event.thread(), _ -> threads.size());
                text.append(",\n{\"ph\":\"X\",\"pid\":")
                        .append(process)
                        .append(",\"tid\":")
                        .append(thread);
                appendMicros(text.append(",\"ts\":"), event.startNanos());
                appendMicros(text.append(",\"dur\":"), event.nanos());
                text.append(',')
                        .append(labels.get(event.row()))
                        .append(",\"bytes\":")
                        .append(event.bytes())
                        .append("}}");
            }
            out.write(text.toString().getBytes(UTF_8));
        }
        out.write("\n]}\n".getBytes(UTF_8));
    }

    private static void appendMicros(StringBuilder text, long nanos) {
        long positive = Math.max(0, nanos);
        text.append(positive / 1000)
                .append('.')
                .append(positive / 100 % 10)
                .append(positive / 10 % 10)
                .append(positive % 10);
    }

    private static String quoted(String text) {
        return text.chars()
                .mapToObj(c ->
                        c < ' ' || c > '~' || c == '"' || c == '\\' ? "\\u%04x".formatted(c) : Character.toString(c))
                .collect(Collectors.joining("", "\"", "\""));
    }
}
