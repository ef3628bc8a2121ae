"""What a site goes through, from watching to swapping policies to taking the plug-in out. `run` calls this."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from cluster import Cluster, Maps, wait_for

MAP_SECONDS = 10
BEGAN = time.monotonic()


class Heddle:
    def __init__(self, program: str, folder: Path) -> None:
        self.program, self.log = program, folder / "heddle.log"
        self.variables = os.environ | {"HEDDLE_HOME": str(folder / "heddle")}

    def __call__(self, *arguments: str | Path) -> str:
        return subprocess.check_output([self.program, *arguments], env=self.variables, text=True).strip()

    def serve(self) -> subprocess.Popen[bytes]:
        with self.log.open("a") as log:
            return subprocess.Popen([self.program, "yarn", "serve"], env=self.variables, stderr=log)

    def is_connected(self) -> bool:
        return bool(re.search(r"^heddle_yarn_connected\S* 1", self("metrics"), re.MULTILINE))

    def setup(self, conf: Path, *flags: str) -> tuple[str, str]:
        """How to put the plug-in in, and how to take it out."""
        putting_in, _, taking_out = self("yarn", "setup", conf, *flags).partition("To take it out")
        return putting_in, taking_out


def step(words: str) -> None:
    print(f"{time.monotonic() - BEGAN:4.0f} s  {words}", flush=True)


def wait_for_count(cluster: Cluster, counter: str, more: int = 1) -> None:
    enough = cluster.counters()[counter] + more
    wait_for(f"{counter} to reach {enough}", lambda: cluster.counters()[counter] >= enough)


def wait_for_victim(cluster: Cluster, number: int) -> str:
    return wait_for(f"kill {number}", lambda: cluster.preempted()[number - 1 :])[0]


def play(heddle: Heddle, cluster: Cluster, maps: Maps, oldest_first: str) -> None:
    step("Start Hadoop, with Heddle only observing")
    cluster.follow(heddle.setup(cluster.conf, "--observe")[0])
    server = heddle.serve()
    cluster.start()
    cluster.wait_for_log("Connected to Heddle", 1)
    revision = heddle("policy", "push", oldest_first)

    step("Queue a borrows the whole cluster")
    borrower = cluster.sleep_job("a", 5, MAP_SECONDS)
    oldest, *_, newest = maps.pause(5)

    step("Kill the ResourceManager, and fail over to its standby")
    cluster.fail_over()

    step("Queue b waits: Heddle reports whom it would preempt, and so does a shadow")
    heddle("policy", "shadow", revision)
    owner = cluster.sleep_job("b", 1, MAP_SECONDS)
    wait_for("a report of whom it would preempt", lambda: f"would preempt {newest}" in heddle.log.read_text())
    wait_for_count(cluster, "Rounds", 10)
    # Heddle numbers an app's containers from its master's, so this is the oldest map.
    wait_for("the shadow's choice", lambda: re.search(r"would kill +app-1\.2 ", heddle("policy", "status")))
    assert not cluster.preempted(), "an observer has killed"

    step("Hand over preemption and ordering: the default policy takes the newest map, for b's master")
    putting_in, taking_out = heddle.setup(cluster.conf, "--ordering")
    cluster.follow(putting_in)
    cluster.admin("-refreshQueues")
    assert wait_for_victim(cluster, 1) == newest

    step("Swap policies: the new one takes the oldest map, for b's map")
    heddle("policy", "promote", revision)
    heddle("policy", "promote", heddle("policy", "push", "fair-share"))
    assert wait_for_victim(cluster, 2) == oldest
    maps.pause(6)
    for victim, policy in [(newest, "capacity"), (oldest, "oldest-first")]:
        assert policy in (why := heddle("explain", victim)), why
    assert cluster.counters()["HadoopRounds"] == 0

    step("Kill Heddle: Hadoop's own policies take over, and b's job succeeds")
    server.kill()
    fallen_back = cluster.counters()["FallbackOrders"]
    wait_for_count(cluster, "HadoopRounds")
    maps.resume()
    assert owner.wait() == 0, "b's job failed"
    assert cluster.counters()["FallbackOrders"] > fallen_back

    step("Start Heddle again: it has kept its policies, and a's job succeeds")
    connections = cluster.counters()["Connections"]
    server = heddle.serve()
    wait_for("a new connection", lambda: cluster.counters()["Connections"] > connections)
    assert "oldest-first" in heddle("policy", "rollback", revision)
    assert heddle.is_connected()
    assert borrower.wait() == 0, "a's job failed"
    assert cluster.preempted() == [newest, oldest]

    step("Replay the recording")
    wait_for("both apps to end", lambda: "0 running, 0 waiting" in heddle("status"))
    recording = cluster.folder / "recording.json"
    heddle("history", "export", "--output", recording)
    apps = json.loads(recording.read_text())["apps"]
    assert [app["queue"] for app in apps] == ["root.a", "root.b"] and all(app["master"] for app in apps), apps
    # A master may be given more containers than it needs, so they are counted in Hadoop's log.
    for app, name, queue, retries in zip(apps, ["app-1", "app-2"], "ab", [2, 0], strict=True):
        containers = json.loads(heddle("apps", name, "--json"))["containers"]
        assert len(containers) == cluster.allocated(queue), containers
        assert sum(group.get("count", 1) for group in app["tasks"]) == len(containers) - 1 - retries, app
    events = cluster.folder / "replay.jsonl"
    heddle("simulate", recording, "--events", events)
    replayed = [json.loads(line)["event"] for line in events.read_text().splitlines()]
    assert replayed.count("finish") == 2, replayed
    heddle("replay")

    step("Take the plug-in out")
    cluster.follow(taking_out)
    cluster.admin("-refreshQueues")
    wait_for("the plug-in to hang up", lambda: not heddle.is_connected())
    assert cluster.is_up() and server.poll() is None
    step("Passed")


if __name__ == "__main__":
    program, folder, jars, component = sys.argv[1], Path(sys.argv[2]), sys.argv[3], sys.argv[4]
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "MapReduce listens on every address: use `run`"
    # The first process of a PID namespace gets only the signals that it handles.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    socket.sethostname("localhost")
    play(Heddle(program, folder), Cluster(folder, jars), Maps(folder), component)
