# shellcheck shell=bash
# For scripts that drive a host and its agents. They run in a scratch folder, with `heddle` on the PATH.

fail() {
    echo "FAILED: $*" >&2
    tail -n 20 ./*.log >&2
    exit 1
}

# expect WHAT ACTUAL PATTERN
expect() {
    # shellcheck disable=SC2053 # It is a pattern.
    [[ $2 == $3 ]] || fail "$1: got '$2', expected '$3'"
}

# wait_until COMMAND...
wait_until() {
    local deadline=$((SECONDS + 300))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting until: $*"
        sleep 0.2
    done
}

# enter_scratch HEDDLE: other accounts can use the folder, and the copy of the binary in it.
enter_scratch() {
    scratch=$(mktemp -d)
    chmod 1777 "$scratch"
    cp "$1" "$scratch/heddle"
    cd "$scratch" || exit
    export PATH=$scratch:$PATH HEDDLE_HOME=$scratch/home
    unset HEDDLE_TOKEN HEDDLE_ADDRESS
}

# start_host FLAG...
start_host() {
    heddle serve "$@" 2>host.log &
    wait_until grep -qs ^ready host.log
}

# node NAME FIELD
node() {
    heddle nodes --json | jq -r --arg name "$1" ".nodes[] | select(.name == \$name) | .$2"
}

node_is() {
    [[ $(node "$1" state) == "$2" ]]
}

# app APP FILTER
app() {
    heddle apps "$1" --json | jq -r "$2"
}

app_has() {
    [[ $(app "$1" "$2") == true ]]
}

# submit SCRIPT FLAG...: prints the app's id.
submit() {
    heddle run --detach "${@:2}" -- sh -c "$1"
}
