# shellcheck shell=bash disable=SC2154
# examples/framework, set up as its page says. There are 9,592 primes below 100,000, and 78,498 below a million.

python3 -m venv "$scratch/python"
export PATH=$scratch/python/bin:$PATH PYTHONPATH=$scratch/generated
pip install --quiet --disable-pip-version-check -r examples/framework/requirements.txt \
    mypy==2.5.0 types-grpcio==1.86.1.20261226
mkdir "$PYTHONPATH"
env -C "$PYTHONPATH" "$PWD/examples/framework/generate"
MYPYPATH=$PYTHONPATH mypy --cache-dir "$scratch/mypy" --follow-imports silent examples/framework/*.py

expect "the framework works over TLS" 9592 "$(HEDDLE_ADDRESS=$address HEDDLE_TOKEN=$token \
    timeout 90 python3 examples/framework/primes.py 100000 --queue batch 2>"$scratch/tls.log")"

timeout 300 python3 examples/framework/primes.py 1000000 --queue batch --shards 2 --pause 0.4 \
    >"$scratch/count" 2>"$scratch/framework.log" &
framework=$!
eventually grep submitted "$scratch/framework.log"
app=$(sed -n 's/^submitted //p' "$scratch/framework.log")

have_shrunk() {
    "$heddle" apps "$app" --json | jq -e '[.containers[].resources["memory-mb"]] == [128, 128]'
}
eventually have_shrunk
expect "a warned master makes way" "my turn" "$(timeout 90 "$heddle" run --queue analytics echo my turn)"
expect "it heard why" 1 "$(grep -c 'is warned.*root.batch holds more' "$scratch/framework.log")"
restart
wait "$framework"
expect "the count is right, after a preemption and a kill -9" 78498 "$(<"$scratch/count")"
expect "one container was given back" "EXITED EXITED KILLED" \
    "$("$heddle" apps "$app" --json | jq -r '[.containers[].ending] | sort | join(" ")')"
expect "its successor went on from the checkpoint" 1 \
    "$(grep 'is granted' "$scratch/framework.log" | grep -cvE 'starts at (0|500000)$')"
