package dev.oriel.ffm.pmi;

import java.net.ProtocolException;
import java.util.HashMap;
import java.util.Map;

/** One PMI-1 message: {@code name=value} fields between spaces. Values may hold the job's secret, so none is shown. */
public final class PmiLine {
    /** Our launcher's addition to a failed barrier's reply: the rank that will never enter it. */
    public static final String ABSENT_RANK = "absent_rank";

    private final Map<String, String> fields = new HashMap<>();

    private PmiLine() {}

    static PmiLine parse(String text) throws ProtocolException {
        PmiLine line = new PmiLine();
        for (String field : text.split(" ", -1)) {
            int equals = field.indexOf('=');
            // Launchers leave spaces in the text of an error, so a word without a name is no damage.
            if (equals > 0) {
                line.fields.putIfAbsent(field.substring(0, equals), field.substring(equals + 1));
            }
        }
        var _ = line.command();
        return line;
    }

    public String command() throws ProtocolException {
        return text("cmd");
    }

    public String text(String name) throws ProtocolException {
        String value = fields.get(name);
        if (value == null) {
            throw new ProtocolException("a PMI line lacks the field " + name);
        }
        return value;
    }

    public int number(String name) throws ProtocolException {
        try {
            return Integer.parseInt(text(name));
        } catch (NumberFormatException showsTheValue) {
            throw new ProtocolException("the PMI field " + name + " is not a number");
        }
    }

    boolean has(String name) {
        return fields.containsKey(name);
    }
}
