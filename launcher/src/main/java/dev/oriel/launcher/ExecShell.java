package dev.oriel.launcher;

import dev.oriel.ffm.pmi.Watchdog;
import java.util.ArrayList;
import java.util.List;

/**
 * The bash scripts that run between a cluster's launcher and a rank's JVM. They keep running, and need far less memory
 * than a JVM.
 */
final class ExecShell {
    /**
     * Turns death by a signal into an exit status. Even with -disable-auto-cleanup, MPICH's mpiexec kills all ranks of
     * a host when a signal ends one of its children. The script ignores the SIGUSR1 by which mpiexec announces a death,
     * and forwards SIGTERM and SIGINT. Each of those interrupts {@code wait}, hence the loop.
     */
    private static final String SIGNAL_TO_STATUS = """
            trap '' USR1
            (trap - INT QUIT; exec "$@") <&0 &
            rank=$!
            trap 'kill -TERM $rank' TERM
            trap 'kill -INT $rank' INT
            while kill -0 $rank; do wait $rank; done 2>/dev/null
            wait $rank
            """;

    /**
     * Starts the {@link Watchdog} in the background, and replaces the shell with the JVM. The watchdog counts its
     * one-second timeouts instead of reading the clock, so it does not kill a job that was suspended as a whole. It
     * exits when the rank's end of the pipe closes.
     *
     * <p>Fields 14 and 15 of {@code /proc/PID/stat} are the CPU time, in hundredths of a second. A silent rank counts
     * as running if it gains more than one of those each second. A read that times out may have consumed part of a
     * line. The message is written in the background, since the write could block.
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

    static List<String> around(List<String> jvm, boolean survive) {
        String script = RANK.formatted(Watchdog.DESCRIPTOR);
        List<String> command = new ArrayList<>(survive ? List.of("bash", "-c", SIGNAL_TO_STATUS, "oriel") : List.of());
        command.addAll(List.of("bash", "-c", script, "oriel"));
        command.addAll(jvm);
        return command;
    }
}
