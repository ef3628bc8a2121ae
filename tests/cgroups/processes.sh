# shellcheck shell=bash disable=SC2016,SC2154 # Tasks expand their own scripts, and `checks` sets the variables.

# Prints the id of an app whose daemon has left its session and its parent, and ignores TERM.
with_daemon() {
    local id
    id=$(submit '(setsid sh -c "trap \"\" TERM; echo $PPID > $HEDDLE_APP.supervisor; sleep 1000" &); sleep 1000')
    wait_until test -s "$id.supervisor"
    echo "$id"
}

# The kernel removes no cgroup that has a process in it.
expect_no_tasks() {
    wait_until is_idle
    expect "the tasks' cgroups" "$(cgroups_left | grep -c /app-)" 0
}

nothing_outlives_a_task() {
    local task
    start_agent root
    task=$(with_daemon)
    [[ -d $(cgroup_of "$task" pids) ]] || fail "the task has no cgroup"
    finish "$task"
    expect_no_tasks

    task=$(with_daemon)
    stop_agent KILL
    kill -KILL "$(<"$task.supervisor")"
    start_agent root
    expect_no_tasks
}

processes_are_limited() {
    local spawn='for i in $(seq $0); do sleep 1000 & done'
    start_agent root --set heddle.node.max-processes=10
    heddle run -- sh -c "$spawn" 9
    expect "a tenth child" "$(heddle run -- sh -c "$spawn" 10 2>&1)" "*fork*"
    expect_no_tasks
}

tasks_run_as_their_submitters() {
    local anonymous
    start_agent root
    anonymous=$(heddle user add anonymous)
    expect "an administrator's id" "$(heddle run id -u)" 0
    expect "a mapped user's ids" "$(HEDDLE_TOKEN=$nobodys heddle run -- sh -c 'id -u; id -G')" "$(id -u nobody && id -G nobody)"
    expect "an unmapped user's id" "$(HEDDLE_TOKEN=$anonymous heddle run id -u)" "[1-9]?????*"
    for user in "$nobodys" "$anonymous"; do
        expect "a read of the agent's token" "$(HEDDLE_TOKEN=$user heddle run cat root/agents/root/token 2>&1)" "*denied*"
    done
}

unprivileged_agent_takes_only_its_own() {
    local roots
    chown -R nobody "${top[@]}"
    start_agent nobody
    roots=$(submit true)
    expect "its own account's task" "$(HEDDLE_TOKEN=$nobodys heddle run id -un)" nobody
    expect "root's app" "$(app "$roots" .state)" WAITING
    finish "$roots"
}
