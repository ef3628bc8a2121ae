# shellcheck shell=bash
# These set off the kernel's OOM killer, so they run only in a guest.

# hold MEBIBYTES: a script that takes so much, makes a file of that name, and keeps it.
hold() {
    echo "dd if=/dev/zero bs=${1}M count=1 | { head -c 1 > /dev/null; touch $1; sleep 1000; }"
}

expect_out_of_memory() {
    local code=0
    heddle wait "$1" 2>/dev/null || code=$?
    expect "the end" "$code $(app "$1" '.containers[0].ending')" "137 OUT_OF_MEMORY"
}

out_of_memory_is_reported() {
    local hog="dd if=/dev/zero of=/dev/null bs=100M count=1"
    start_agent root
    heddle run --resources memory=128Mi -- sh -c "$hog 2> /dev/null"
    # The command itself, a child whose failure is ignored, and a child that the rest would wait for in vain.
    for script in "exec $hog" "$hog; true" "$hog; sleep 1000"; do
        expect_out_of_memory "$(submit "$script" --resources memory=64Mi)"
    done
    expect "what run says" "$(heddle run --resources memory=64Mi -- sh -c "$hog" 2>&1)" "*ran out of memory*"
    expect "a plain KILL" "$(heddle run -- sh -c 'kill -KILL $$' 2>&1 || echo $?)" 137
}

memory_follows_a_resize() {
    local task
    start_agent root
    task=$(submit "until [ -e grown ]; do sleep 0.1; done; $(hold 100) &
                   until [ -e shrunk ]; do sleep 0.1; done; $(hold 80)" --resources memory=64Mi)
    wait_until app_has "$task" '.running == 1'
    resize "$task" memory=256Mi
    touch grown
    wait_until test -e 100

    expect "the resize" "$(resize "$task" memory=64Mi 2>&1)" "*keeps memory=256Mi*it is using 10?Mi*"
    resize "$task" memory=128Mi
    expect "the task" "$(app "$task" '.containers[0].state')" RUNNING
    touch shrunk
    expect_out_of_memory "$task"
}
