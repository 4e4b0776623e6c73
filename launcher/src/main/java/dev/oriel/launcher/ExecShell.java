package dev.oriel.launcher;

import dev.oriel.runtime.Watchdog;
import java.util.ArrayList;
import java.util.List;

/** The shell between another launcher and a rank's JVM. A shell that stays costs far less memory than a JVM would. */
final class ExecShell {
    /**
     * Even with -disable-auto-cleanup, MPICH's mpiexec kills a host's ranks when one of its children ends by a signal.
     * This turns that into an exit status. It outlives the SIGUSR1 that announces a death, and passes on the signals
     * that ask a rank to end, each of which interrupts a wait.
     */
    private static final String SHIELD = """
            trap '' USR1
            (trap - INT QUIT; exec "$@") <&0 &
            rank=$!
            trap 'kill -TERM $rank' TERM
            trap 'kill -INT $rank' INT
            while kill -0 $rank; do wait $rank; done 2>/dev/null
            wait $rank
            """;

    /**
     * Starts the {@link Watchdog}, and becomes the JVM. The watchdog counts its own seconds, not the clock's, so a job
     * that is suspended as a whole resumes. It ends with the rank, when its pipe closes.
     */
    private static final String RANK = """
            watch() {
              trap '' HUP INT TERM USR1 USR2
              local line patience=0 silent=0
              while :; do
                if read -r -t 1 line; then
                  patience=${line:-$patience} silent=0
                elif (($? <= 128)); then
                  return
                elif ((patience > 0 && ++silent > patience)); then
                  kill -KILL $$
                  return
                fi
              done
            }
            exec {watchdog}> >(watch)
            exec "$1" -D%s=$watchdog "${@:2}"
            """;

    private ExecShell() {}

    static List<String> around(List<String> jvm, boolean shielded) {
        String script = RANK.formatted(Watchdog.DESCRIPTOR);
        List<String> command = new ArrayList<>(shielded ? List.of("bash", "-c", SHIELD, "oriel") : List.of());
        command.addAll(List.of("bash", "-c", script, "oriel"));
        command.addAll(jvm);
        return command;
    }
}
