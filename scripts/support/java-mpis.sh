# shellcheck shell=bash
# Downloads the two libraries whose programs the package mpi runs. It needs JAVA_HOME. download_NAME fills $NAME:
#
#   mpj_source     Debian's source of MPJ Express, with its tests
#   openmpi_java   the Java half of Open MPI's bindings, compiled. Debian's openmpi-bin has the native half
#   dispatcher     the jars of OpenSHA's dispatcher

java_mpis=${XDG_CACHE_HOME:-$HOME/.cache}/oriel/peers
# shellcheck disable=SC2034
mpj_jar=/usr/share/java/mpj.jar
mpj_source=$java_mpis/mpj-source
openmpi_java=$java_mpis/openmpi-java
dispatcher=$java_mpis/dispatcher

# debian_source PACKAGE FOLDER: with a list of sources of its own, apt changes nothing on the machine.
debian_source() (
  mkdir -p "$2"/{lists/partial,cache,sources}
  cd "$2" || exit
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' |
    sort -u >sources/debian.list
  local apt=(apt-get -qq -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts="$2/sources"
    -o Dir::State::lists="$2/lists" -o Dir::Cache="$2/cache" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update && "${apt[@]}" source --download-only "$1" && tar -xf "$1"_*.orig.tar.* --strip-components=1
)

# download FOLDER COMMAND...: the command fills a folder that it is given, which becomes FOLDER only once it is whole.
download() {
  local part
  [[ ! -d $1 ]] || return 0
  mkdir -p "$java_mpis"
  part=$(mktemp -d "$1.XXXXXX")
  if "${@:2}" "$part"; then
    mv -T "$part" "$1"
  else
    rm -rf "$part"
    return 1
  fi
}

compile_openmpi_java() {
  debian_source openmpi "$1/source" &&
    "$JAVA_HOME/bin/javac" -nowarn -d "$1" "$1"/source/ompi/mpi/java/java/*.java &&
    rm -rf "$1/source"
}

copy_dispatcher() {
  local jar
  for jar in org.opensha:mpj-task-calculator:1.2 com.google.guava:guava:31.1-jre commons-cli:commons-cli:1.4; do
    (cd "$1" && mvn -B -q org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy -Dartifact=$jar -DoutputDirectory="$1") ||
      return
  done
}

download_mpj_source() { download "$mpj_source" debian_source mpj; }
download_openmpi_java() { download "$openmpi_java" compile_openmpi_java; }
download_dispatcher() { download "$dispatcher" copy_dispatcher; }
