# shellcheck shell=bash
# Sourced by `oracle` and `lint`: builds the oracle into the cache, unless these sources have been built already.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/heddle-oracle
# The build holds the cache's path and the host's name, so they are part of its key.
key=$({ echo "$cache $HOSTNAME"; cat "$here"/{build.sh,pom.xml} "$here"/src/oracle/*.java; } | cksum)
build=$cache/build-${key%% *}
mkdir -p "$build"

# Runs a command while no other run is writing to the cache.
alone() {
  (flock 9 && "$@") 9> "$cache/lock"
}

maven() {
  mvn --batch-mode --no-transfer-progress --file "$here/pom.xml" \
    -Dmaven.repo.local="$cache/maven" -Doracle.output="$build/maven" "$@" >&2
}

compile() {
  javac --release 17 -proc:none -cp "$(< "$build/classpath")" "$@" "$here"/src/oracle/*.java
}

# The jar appears last and at once, so a build that has one is whole.
assemble() {
  [ ! -f "$build/oracle.jar" ] || return 0
  maven --quiet dependency:build-classpath -Dmdep.outputFile="$build/classpath"
  compile -nowarn -d "$build/classes"
  # Java resolves names from this file alone, so made-up node names never reach a name server.
  echo "127.0.0.1 localhost $HOSTNAME" > "$build/hosts"
  echo 'Premain-Class: oracle.VirtualClock' > "$build/manifest"
  jar --create --file "$build/partial.jar" --manifest "$build/manifest" -C "$build/classes" .
  mv "$build/partial.jar" "$build/oracle.jar"
}

[ -f "$build/oracle.jar" ] || alone assemble
