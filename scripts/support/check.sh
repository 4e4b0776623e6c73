# shellcheck shell=bash
# What the checks share. Sourcing it sets root, oriel, work (a folder that goes at exit) and JAVA_HOME.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034
oriel=$root/bin/oriel
library="$root/launcher/target/oriel/lib/*"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# shellcheck source=scripts/java-home
. "$root/scripts/java-home"
# Takes further flags, then dev.oriel.conformance.Suite and what that is to run.
# shellcheck disable=SC2034
suite=("$JAVA_HOME/bin/java" -ea -XX:TieredStopAtLevel=1 -XX:+UseSerialGC --enable-native-access=ALL-UNNAMED
  -cp "$root/conformance/target/test-classes:$root/conformance/target/lib/*")

skip() {
  echo "$1"
  exit 77
}

need() {
  local tool
  for tool; do
    command -v "$tool" >/dev/null || skip "$tool is not installed"
  done
}

need_namespaces() {
  need unshare ip
  unshare --net --pid --fork --mount-proc true 2>/dev/null || skip "creating namespaces needs root"
}

# Compiles programs of this folder into $work.
compile() {
  (cd "$root/scripts/support" && "$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 -d "$work" -cp "$library" "$@")
}

# check NAME STATUS TEXT COMMAND...: the command must print TEXT and exit with STATUS, a glob, within $deadline seconds.
check() {
  local name=$1 wanted=$2 text=$3 status=0 start=$SECONDS
  shift 3
  timeout --kill-after=5 "${deadline:-90}" "$@" </dev/null >"$work/output" 2>&1 || status=$?
  # shellcheck disable=SC2053
  if [[ $status == 124 || $status != $wanted ]] || ! grep -qE -- "$text" <<<"$(<"$work/output")"; then
    tail -n 100 "$work/output"
    echo "FAILED: $name: status $status; expected status $wanted and '$text'"
    exit 1
  fi
  echo "ok: $name (status $status, $((SECONDS - start)) s)"
}
