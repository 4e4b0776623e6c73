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
     *
     * <p>Fields 14 and 15 of {@code /proc/PID/stat} are the CPU time, in hundredths of a second. A rank is running if it
     * gains more than one of those for each second of silence. A read that times out may have taken part of a line.
     * The message is written in the background, since its reader may have stopped.
     */
    private static final String RANK = """
            watch() {
              trap '' HUP INT TERM USR1 USR2
              local part line= patience=0 spares=0 why silent=0 stat fields used before=0
              while :; do
                if IFS= read -r -t 1 part; then
                  line+=$part
                  patience=${line%%%% *} line=${line#* }
                  spares=${line%%%% *} why=${line#* }
                  line= silent=0
                elif (($? <= 128)); then
                  return
                elif line+=$part; ((patience > 0)); then
                  read -r stat </proc/$$/stat
                  fields=(${stat##*) })
                  used=$((fields[11] + fields[12]))
                  ((silent == 0 || (spares && used - before > silent + 1))) && before=$used silent=0
                  if ((++silent > patience)); then
                    echo "$why" >&2 &
                    sleep 0.2
                    kill -KILL $$
                    return
                  fi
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
