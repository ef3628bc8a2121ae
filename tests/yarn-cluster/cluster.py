"""A ResourceManager, its standby and two NodeManagers as plain JVMs, with room for six containers in two queues."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from xml.sax.saxutils import escape

T = TypeVar("T")

CS = "yarn.scheduler.capacity."
PREEMPTION = "yarn.resourcemanager.monitor.capacity.preemption."
JVM = "-Djava.net.preferIPv4Stack=true -XX:+UseSerialGC -XX:TieredStopAtLevel=1"
JAVA = Path(shutil.which("java") or "java").resolve()
MANAGER_PORTS = {
    "scheduler.address": 8030,
    "resource-tracker.address": 8031,
    "address": 8032,
    "admin.address": 8033,
    "webapp.address": 8088,
}
# What each ResourceManager adds to those.
MANAGERS = {"rm1": 0, "rm2": 100}
# Far longer than anything takes, even on a loaded machine.
PATIENCE_SECONDS = 400

LOG4J = """log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d %p %c{1}: %m%n
"""


def wait_for(what: str, look: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return found


def yarn_site(classpath: str) -> dict[str, str]:
    addresses = {
        f"yarn.resourcemanager.{key}.{manager}": f"localhost:{port + offset}"
        for key, port in MANAGER_PORTS.items()
        for manager, offset in MANAGERS.items()
    }
    return addresses | {
        "yarn.resourcemanager.cluster-id": "test",
        "yarn.resourcemanager.ha.enabled": "true",
        "yarn.resourcemanager.ha.rm-ids": ",".join(MANAGERS),
        "yarn.resourcemanager.ha.automatic-failover.enabled": "false",
        "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "200",
        "yarn.resourcemanager.scheduler.monitor.enable": "false",
        "yarn.resourcemanager.connect.retry-interval.ms": "500",
        "yarn.resourcemanager.recovery.enabled": "true",
        "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": "0",
        "yarn.scheduler.minimum-allocation-mb": "512",
        "yarn.application.classpath": classpath,
        "yarn.nodemanager.hostname": "localhost",
        "yarn.nodemanager.resource.memory-mb": "1536",
        "yarn.nodemanager.aux-services": "mapreduce_shuffle",
        "yarn.nodemanager.vmem-check-enabled": "false",
        "yarn.nodemanager.disk-health-checker.enable": "false",
        "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
        PREEMPTION + "monitoring_interval": "500",
        PREEMPTION + "max_wait_before_kill": "2000",
        PREEMPTION + "total_preemption_per_round": "1",
        PREEMPTION + "natural_termination_factor": "1",
        # A loaded machine must not look like a slow Heddle.
        "heddle.yarn.timeout-ms": "60000",
    }


def mapred_site(classpath: str, staging: Path) -> dict[str, str]:
    return {
        "mapreduce.framework.name": "yarn",
        "mapreduce.application.classpath": classpath,
        "mapreduce.map.memory.mb": "512",
        "mapreduce.map.java.opts": f"-Xmx256m {JVM}",
        "mapreduce.map.speculative": "false",
        "yarn.app.mapreduce.am.staging-dir": str(staging),
        "yarn.app.mapreduce.am.resource.mb": "512",
        "yarn.app.mapreduce.am.command-opts": f"-Xmx256m {JVM}",
        "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": "200",
    }


SCHEDULER = {
    CS + "root.queues": "a,b",
    CS + "root.a.capacity": "50",
    CS + "root.a.user-limit-factor": "2",
    CS + "root.b.capacity": "50",
    CS + "root.b.ordering-policy": "fair",
    CS + "maximum-am-resource-percent": "1",
}


def write_conf(folder: Path, files: dict[str, dict[str, str]]) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "log4j.properties").write_text(LOG4J)
    for name, keys in files.items():
        lines = [
            f"<property><name>{key}</name><value>{escape(value)}</value></property>" for key, value in keys.items()
        ]
        (folder / name).write_text("\n".join(["<configuration>", *lines, "</configuration>\n"]))


class Cluster:
    """Its processes end with the PID namespace that it is started in."""

    def __init__(self, folder: Path, jars: str) -> None:
        self.folder, self.jars, self.conf = folder, jars, folder / "conf"
        classpath = f"{self.conf},{jars.replace(':', ',')}"
        self.files = {
            "core-site.xml": {"fs.defaultFS": "file:///", "hadoop.tmp.dir": str(folder / "tmp")},
            "yarn-site.xml": yarn_site(classpath),
            "mapred-site.xml": mapred_site(classpath, folder / "staging"),
            "capacity-scheduler.xml": dict(SCHEDULER),
        }
        self.managers: dict[str, subprocess.Popen[bytes]] = {}
        self.active = "rm1"
        self.nodes: list[subprocess.Popen[bytes]] = []
        write_conf(self.conf, self.files)

    def follow(self, instructions: str) -> None:
        """Changes the config as a part of what `heddle yarn setup` prints says."""
        for name, lines in re.findall(r"In (\S+\.xml):\n((?: +<.*\n)+)", instructions):
            self.files[name] |= dict(re.findall(r"<name>(.*)</name><value>(.*)</value>", lines))
            for key in re.findall(r"<!-- remove (\S+) -->", lines):
                del self.files[name][key]
        write_conf(self.conf, self.files)

    def java(self, name: str, conf: Path, main: str, *arguments: str) -> subprocess.Popen[bytes]:
        options = ["-Xmx512m", *JVM.split(), f"-Duser.home={self.folder}", f"-Djava.io.tmpdir={self.folder}"]
        command = [str(JAVA), *options, "-cp", f"{conf}:{self.jars}", f"org.apache.hadoop.{main}"]
        variables = {"JAVA_HOME": str(JAVA.parents[1]), "HADOOP_HOME": str(self.folder)}
        with (self.folder / f"{name}.log").open("a") as log:
            return subprocess.Popen(
                [*command, *arguments], cwd=self.folder, env=os.environ | variables, stdout=log, stderr=log
            )

    def start(self) -> None:
        for manager in MANAGERS:
            main, own = "yarn.server.resourcemanager.ResourceManager", f"-Dyarn.resourcemanager.ha.id={manager}"
            self.managers[manager] = self.java("manager", self.conf, main, own)
        for node in (1, 2):
            conf, own = self.folder / f"node{node}", "yarn.nodemanager."
            ports = {"address": 45450, "localizer.address": 45460, "webapp.address": 45470}
            site = {own + key: f"localhost:{port + node}" for key, port in ports.items()}
            site |= {own + "local-dirs": str(conf / "local"), own + "log-dirs": str(conf / "logs")}
            changed = {"yarn-site.xml": site, "mapred-site.xml": {"mapreduce.shuffle.port": str(45480 + node)}}
            write_conf(conf, {name: keys | changed.get(name, {}) for name, keys in self.files.items()})
            self.nodes.append(self.java(f"node{node}", conf, "yarn.server.nodemanager.NodeManager"))
        self.activate("rm1")
        self.wait_for_log("Added node", 2)

    def activate(self, manager: str) -> None:
        self.active = manager
        self.wait_for_log(f"listener on {MANAGER_PORTS['admin.address'] + MANAGERS[manager]}: starting", 1)
        self.admin("-transitionToActive", "--forceactive", manager)

    def fail_over(self) -> None:
        """The nodes are kept from calling until the plug-in has connected, as a large cluster's would be late."""
        for node in self.nodes:
            node.send_signal(signal.SIGSTOP)
        self.managers[self.active].kill()
        self.managers[self.active].wait()
        self.activate("rm2")
        self.wait_for_log("Connected to Heddle", 2)
        for node in self.nodes:
            node.send_signal(signal.SIGCONT)
        self.wait_for_log("Added node", 4)

    def wait_for_log(self, words: str, times: int) -> None:
        def has_them() -> bool:
            assert self.is_up(), "the ResourceManager has ended"
            return self.log().count(words) >= times

        wait_for(f"{words!r}, {times} times", has_them)

    def is_up(self) -> bool:
        return self.managers[self.active].poll() is None

    def admin(self, *arguments: str) -> None:
        assert self.java("admin", self.conf, "yarn.client.cli.RMAdminCLI", *arguments).wait() == 0

    def sleep_job(self, queue: str, maps: int, seconds: int) -> subprocess.Popen[bytes]:
        flags = f"-Dmapreduce.job.queuename={queue} -m {maps} -r 0 -mt {seconds * 1000} -recordt 100"
        return self.java(f"job-{queue}", self.conf, "mapreduce.SleepJob", *flags.split())

    def log(self) -> str:
        return (self.folder / "manager.log").read_text()

    def preempted(self) -> list[str]:
        return re.findall(r"container preempted, .*containerId=(container_\w+)", self.log())

    def allocated(self, queue: str) -> int:
        return len(re.findall(rf"AM Allocated Container.*QUEUENAME=(?:root\.)?{queue}$", self.log(), re.MULTILINE))

    def counters(self) -> dict[str, Any]:
        port = MANAGER_PORTS["webapp.address"] + MANAGERS[self.active]
        address = f"http://localhost:{port}/jmx?qry=Hadoop:service=ResourceManager,name=Heddle"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as page:
            [found] = json.load(page)["beans"]
        return dict(found)


class Maps:
    """Keeps map tasks from ending, by pausing their JVMs, so that the test need not race them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.paused: dict[str, int] = {}

    def pause(self, count: int) -> list[str]:
        """Returns the containers of all that have been paused, oldest first, once there are `count`."""
        return wait_for(f"{count} maps", lambda: sorted(self.paused) if self.pause_new() == count else None)

    def pause_new(self) -> int:
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                words = (process / "cmdline").read_text()
                is_map = words.startswith(f"{JAVA}\0") and "YarnChild" in words and str(self.folder) in words
                if is_map and (container := re.search(r"container_\w+", words)):
                    os.kill(int(process.name), signal.SIGSTOP)
                    self.paused[container[0]] = int(process.name)
        return len(self.paused)

    def resume(self) -> None:
        for process in self.paused.values():
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGCONT)
