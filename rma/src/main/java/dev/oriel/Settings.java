package dev.oriel;

import dev.oriel.settings.Setting;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * A job's settings, by name. Immutable. {@code oriel info} lists them all.
 *
 * {@snippet :
 * Settings settings = Settings.fromEnvironment().with("transport", "tcp").with("failure-timeout", "5s");
 * }
 *
 * <p>Letter case, spaces around a value and the separator within a name do not matter. An empty value stands for the
 * default.
 */
public final class Settings {
    private static final String DEFAULT = "default";

    private record Value(String text, String source) {}

    private final Map<String, Value> values;

    private Settings(Map<String, Value> values) {
        this.values = values;
    }

    /** Returns the defaults, whatever the environment says. */
    public static Settings defaults() {
        return new Settings(Map.of());
    }

    /**
     * Returns the defaults, overridden by {@code ORIEL_*} variables, overridden by {@code oriel.*} system properties.
     *
     * @throws IllegalArgumentException if a name is unknown or a value is malformed
     */
    public static Settings fromEnvironment() {
        Settings settings = defaults();
        for (Map.Entry<String, String> variable : System.getenv().entrySet()) {
            String name = variable.getKey();
            // A cluster's environment modules usually set these variables for every package. They are not settings.
            if (name.startsWith("ORIEL_") && !name.matches("ORIEL_(HOME|ROOT|DIR|VERSION)")) {
                settings = settings.with(name, variable.getValue(), "variable " + name);
            }
        }
        for (String name : System.getProperties().stringPropertyNames()) {
            if (name.startsWith("oriel.")) {
                settings = settings.with(name, System.getProperty(name, ""), "property " + name);
            }
        }
        return settings;
    }

    /**
     * Returns a copy with one setting changed.
     *
     * @throws IllegalArgumentException if the name is unknown or the value is malformed
     */
    public Settings with(String name, String value) {
        return with(name, value, "program");
    }

    private Settings with(String name, String value, String source) {
        Setting<?> setting = Setting.named(name);
        Map<String, Value> changed = new HashMap<>(values);
        if (value.isBlank()) {
            changed.remove(setting.name());
            return new Settings(changed);
        }
        try {
            var _ = setting.parser().apply(value);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("%s is '%s': %s".formatted(name.strip(), value, e.getMessage()), e);
        }
        changed.put(setting.name(), new Value(value.strip(), source));
        return new Settings(changed);
    }

    /**
     * Returns a setting's value, as it was written.
     *
     * @throws IllegalArgumentException if the name is unknown
     */
    public String get(String name) {
        return valueOf(name).text();
    }

    /**
     * Says where a setting's value came from: {@code default}, {@code program}, or a named variable or property.
     *
     * @throws IllegalArgumentException if the name is unknown
     */
    public String sourceOf(String name) {
        return valueOf(name).source();
    }

    private Value valueOf(String name) {
        Setting<?> setting = Setting.named(name);
        return values.getOrDefault(setting.name(), new Value(setting.defaultText(), DEFAULT));
    }

    /** Lists the settings that were given a value. */
    @Override
    public String toString() {
        Map<String, String> given = new TreeMap<>();
        values.forEach((name, value) -> given.put(name, value.text()));
        return "Settings" + given;
    }
}
