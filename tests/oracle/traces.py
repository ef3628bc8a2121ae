"""The same made-up jobs in each format that Heddle reads, for timing the readers."""

import json
import random
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

EPOCH = 1_700_000_000


class Job(NamedTuple):
    id: int
    user: int
    submit: int
    seconds: int
    tasks: int
    gib: int

    def clock(self, later: int = 0) -> str:
        return datetime.fromtimestamp(EPOCH + self.submit + later, UTC).strftime("%Y-%m-%dT%H:%M:%S")

    def millis(self, later: int = 0) -> int:
        return 1000 * (EPOCH + self.submit + later)


def jobs(count: int) -> list[Job]:
    draw = random.Random(1).randint
    return [
        Job(number, draw(1, 200), 5 * number, draw(10, 59), draw(1, 3), draw(1, 8)) for number in range(1, count + 1)
    ]


def app(job: Job) -> str:
    tasks = [{"count": job.tasks, "duration": job.seconds, "resources": f"memory={job.gib}Gi,vcores=1"}]
    return json.dumps({"name": f"job{job.id}", "user": f"u{job.user}", "submit": job.submit, "tasks": tasks})


def workload_json(made: list[Job]) -> list[str]:
    return ['{"apps": [', ",\n".join(map(app, made)), "]}"]


def workload_yaml(made: list[Job]) -> list[str]:
    return ["apps:", *(f"  - {app(job)}" for job in made)]


def swf(made: list[Job]) -> Iterator[str]:
    yield "; MaxProcs: 128"
    for number, user, submit, seconds, tasks, gib in made:
        yield f"{number} {submit} 0 {seconds} {tasks} -1 -1 {tasks} 600 {gib << 20} 1 {user} 1 -1 -1 -1 -1 -1"


def sacct(made: list[Job]) -> Iterator[str]:
    yield "JobID|User|Account|Partition|Submit|Start|End|Elapsed|State|AllocTRES"
    for job in made:
        times = f"{job.clock()}|{job.clock()}|{job.clock(job.seconds)}|00:00:{job.seconds}"
        yield f"{job.id}|u{job.user}|physics|short|{times}|COMPLETED|cpu={job.tasks},mem={job.gib}G,node={job.tasks}"


def alibaba(made: list[Job]) -> Iterator[str]:
    times = "creation_time,deletion_time,scheduled_time"
    yield f"name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,{times}"
    for number, _, submit, seconds, tasks, gib in made:
        yield f"pod-{number},{tasks * 1000},{gib * 1024},1,1000,,LS,Succeeded,{submit},{submit + seconds},{submit}"


def sls(made: list[Job]) -> Iterator[str]:
    for job in made:
        tasks = [{"container.duration.ms": 1000 * job.seconds, "container.memory-mb": 1024 * job.gib}] * job.tasks
        yield json.dumps({"job.id": f"job{job.id}", "job.start.ms": 1000 * job.submit, "job.tasks": tasks})


def synth(made: list[Job]) -> list[str]:
    kind = {"class_name": "flat", "class_weight": 1, "mtasks_avg": 2, "mtime_avg": 30, "mtime_stddev": 10}
    times = [{"time": 0, "weight": 1}, {"time": made[-1].submit, "weight": 0}]
    mix = {"workload_weight": 1, "queue_name": "default", "time_distribution": times, "job_classes": [kind]}
    return [json.dumps({"num_nodes": 100, "num_jobs": len(made), "rand_seed": 1, "workloads": [mix]})]


def rumen(made: list[Job]) -> Iterator[str]:
    for job in made:
        times = {"startTime": job.millis(), "finishTime": job.millis(job.seconds)}
        tasks = [{"attempts": [{"hostName": f"/r1/n{job.user}", "result": "SUCCESS", **times}]}] * job.tasks
        yield json.dumps({"jobID": f"job_9_{job.id}", "submitTime": job.millis(), "mapTasks": tasks})


def rest(made: list[Job]) -> list[str]:
    def record(job: Job) -> dict[str, str | int]:
        use = {"memorySeconds": 1024 * job.gib * job.tasks * job.seconds, "vcoreSeconds": job.tasks * job.seconds}
        times = {"startedTime": job.millis(), "finishedTime": job.millis(job.seconds)}
        return {"id": f"application_9_{job.id:04}", "user": f"u{job.user}", "queue": "default", **times, **use}

    return [json.dumps({"apps": {"app": [record(job) for job in made]}})]


def rm_log(made: list[Job]) -> list[str]:
    def lines(job: Job) -> Iterator[str]:
        start, end = (f"{job.clock(later).replace('T', ' ')},000 INFO" for later in [0, job.seconds])
        accepted = f"Accepted application application_9_{job.id:04} from user: u{job.user}, in queue: default"
        yield f"{start} CapacityScheduler: {accepted}"
        for container in (f"container_9_{job.id:04}_01_{number + 1:06}" for number in range(job.tasks + 1)):
            size = f"<memory:{1024 * job.gib}, vCores:1>"
            yield f"{start} FiCaSchedulerNode: Assigned container {container} of capacity {size} on host n{job.user}:1,"
            yield f"{end} RMContainerImpl: {container} Container Transitioned from RUNNING to COMPLETED"

    return sorted((line for job in made for line in lines(job)), key=lambda line: line.partition(",")[0])


WRITERS: dict[str, Callable[[list[Job]], Iterable[str]]] = {
    "workload.json": workload_json,
    "workload.yaml": workload_yaml,
    "jobs.swf": swf,
    "sacct.txt": sacct,
    "alibaba.csv": alibaba,
    "sls.json": sls,
    "synth.json": synth,
    "rumen.json": rumen,
    "rest-apps.json": rest,
    "resourcemanager.log": rm_log,
}
