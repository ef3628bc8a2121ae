# shellcheck shell=bash disable=SC2016,SC2154 # Tasks expand their own scripts, and `checks` sets the variables.

strict=(--set yarn.nodemanager.linux-container-executor.cgroups.strict-resource-usage=true)

# busy_loop FLAG...: prints the app's id once the loop runs.
busy_loop() {
    local id
    id=$(submit 'echo $$ > $HEDDLE_APP.pid; while :; do :; done' "$@")
    wait_until test -s "$id.pid"
    echo "$id"
}

# sample APP...: appends to `times`, in hundredths of a second, the time since boot and each loop's CPU time.
# It starts no process, which would take long enough to skew them.
sample() {
    local fields process
    read -ra fields </proc/uptime
    times+=("${fields[0]/./}")
    for id; do
        read -r process <"$id.pid"
        read -ra fields <"/proc/$process/stat"
        times+=($((fields[13] + fields[14])))
    done
}

# expect_use PERCENT APP [RIVAL]: of one CPU, or of what the two use together, to within a tenth.
# A cap's period is a second. The first may still have the old quota, and the measure spans whole ones, unless the
# machine stalls: hence three tries.
expect_use() {
    local times used whole permille
    for _ in 1 2 3; do
        times=()
        sleep 1
        sample "${@:2}"
        sleep 6
        sample "${@:2}"
        used=$((times[$# + 1] - times[1]))
        whole=$(($# == 2 ? times[2] - times[0] : used + times[5] - times[2]))
        permille=$((1000 * used / whole))
        echo "    expected $1%, measured $((permille / 10)).$((permille % 10))%"
        if ((permille >= 9 * $1 && permille <= 11 * $1)); then return; fi
    done
    fail "the CPU use is off by more than a tenth"
}

resize() {
    heddle resize "$1" --resources "$2" >/dev/null
}

cap_follows_a_resize() {
    local loop
    start_agent root "${strict[@]}"
    loop=$(busy_loop --resources vcores=2)
    expect_use 20 "$loop"
    resize "$loop" vcores=6
    expect_use 60 "$loop"
    stop_agent KILL
    start_agent root "${strict[@]}"
    resize "$loop" vcores=3
    expect_use 30 "$loop"
    finish "$loop"
}

weight_follows_a_resize() {
    local loop rival
    start_agent root
    loop=$(busy_loop --resources vcores=2)
    rival=$(busy_loop --resources vcores=2)
    expect_use 50 "$loop" "$rival"
    resize "$loop" vcores=6
    expect_use 75 "$loop" "$rival"
    resize "$loop" vcores=1
    expect_use 33 "$loop" "$rival"
    finish "$loop" "$rival"
}

node_keeps_to_its_percentage() {
    local loop
    start_agent root --set yarn.nodemanager.resource.percentage-physical-cpu-limit=40
    loop=$(busy_loop)
    expect_use 40 "$loop"
    finish "$loop"
}

# Root may write to any file, so this takes an agent that is not root, in a cgroup that is delegated to it.
failed_write_rolls_back() {
    local loop folder before
    chown -R nobody "${top[@]}"
    start_agent nobody "${strict[@]}"
    loop=$(HEDDLE_TOKEN=$nobodys busy_loop --resources vcores=2)
    folder=$(cgroup_of "$loop" cpu)
    local files=("$folder/cpu.shares" "$folder/cpu.cfs_quota_us")
    if [[ $version == v2 ]]; then files=("$folder/cpu.weight" "$folder/cpu.max"); fi
    before=$(cat "${files[@]}")
    chmod a-w "${files[1]}"
    expect "the resize" "$(resize "$loop" vcores=5 2>&1)" "*keeps*vcores=2*Permission denied*"
    expect "the weight and the cap" "$(cat "${files[@]}")" "$before"
    expect "the node's books" "$(node nobody used.vcores)" 2
    expect_use 20 "$loop"
    finish "$loop"
}
