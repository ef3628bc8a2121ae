"""Counts the primes below a number, as a framework that is its own master."""

import argparse
import asyncio
import sys
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import grpc
from connection import connect, retrying
from heddle.v1 import apps_pb2 as api
from heddle.v1.apps_pb2 import Container
from heddle.v1.apps_pb2_grpc import AppsStub, MastersStub

WORKER = Path(__file__).with_name("worker.py").read_text()


@dataclass
class Shard:
    """A range of numbers, with how far its workers have got."""

    next: int
    end: int
    found: int = 0


class Master:
    def __init__(self, channel: grpc.aio.Channel, shards: list[Shard], pause: float) -> None:
        self.apps, self.masters = AppsStub(channel), MastersStub(channel)
        self.shards, self.pause = shards, pause
        self.unplaced = list(shards)
        self.ends: dict[str, asyncio.Future[Container]] = {}
        self.asking = asyncio.Lock()
        self.app = api.App()

    async def run(self, queue: str) -> api.App:
        submission = api.SubmitRequest(name="primes", queue=queue, retry_key=uuid.uuid4().hex)
        self.app = await retrying(lambda: self.apps.Submit(submission), seconds=5)
        log(f"submitted {self.app.id}")
        await self.ask()
        async with asyncio.TaskGroup() as workers:
            await retrying(lambda: self.watch(workers))
        return self.app

    async def ask(self) -> None:
        """An ask replaces the last one, so they must arrive in order."""
        async with self.asking:
            ask = api.AskRequest(app=self.app.id, resources="memory=512Mi,vcores=1", count=len(self.unplaced))
            await unless_ended(lambda: self.masters.Ask(ask))

    async def watch(self, workers: asyncio.TaskGroup) -> None:
        """The stream tells how things are, so hearing something twice does no harm."""
        async for change in self.apps.Watch(api.AppName(app=self.app.id)):
            container = change.container
            if change.HasField("app"):
                self.app = change.app
            elif container.state == Container.ENDED:
                if (end := self.ends.get(container.id)) and not end.done():
                    end.set_result(container)
            elif container.HasField("kill_after") and container.state != Container.STOPPING:
                log(f"{container.id} is warned, and is given back: {container.reason}")
                await self.release(container.id)
            elif container.state == Container.GRANTED and container.id not in self.ends:
                self.ends[container.id] = asyncio.Future()
                # A grant may cross an ask, and then be one too many.
                work = self.work(container.id, self.unplaced.pop(0)) if self.unplaced else self.release(container.id)
                workers.create_task(work)

    async def work(self, container: str, shard: Shard) -> None:
        log(f"{container} is granted, and starts at {shard.next}")
        arguments = ["python3", "-c", WORKER, *map(str, [shard.next, shard.end, shard.found, self.pause])]
        launch = api.LaunchRequest(container=container, command=api.Command(arguments=arguments))
        await unless_ended(lambda: self.masters.Launch(launch))
        await unless_ended(lambda: self.follow(container, shard))

        ended = await self.ends[container]
        if all(shard.next == shard.end for shard in self.shards):
            await self.finish(0, "")
        elif ended.ending in (Container.PREEMPTED, Container.KILLED, Container.LOST) and shard.next < shard.end:
            self.unplaced.append(shard)
            await self.ask()
        elif shard.next < shard.end:
            await self.finish(1, f"{container} ended with code {ended.exit_code} {ended.reason}")

    async def follow(self, container: str, shard: Shard) -> None:
        """Keeps each line that the worker prints as its checkpoint."""
        unfinished, has_shrunk = b"", False
        async for chunk in self.apps.Output(api.OutputRequest(container=container, follow=True)):
            if chunk.is_stderr:
                sys.stderr.buffer.write(chunk.data)
                continue
            *lines, unfinished = (unfinished + chunk.data).split(b"\n")
            if not lines:
                continue
            shard.next, shard.found = map(int, lines[-1].split())
            await unless_ended(lambda: self.masters.Checkpoint(api.ContainerName(container=container)))
            if not has_shrunk:
                has_shrunk = True
                await self.shrink(container)

    async def shrink(self, container: str) -> None:
        """A worker that has started up needs less."""
        await unless_ended(lambda: self.apps.Resize(api.ResizeRequest(target=container, resources="memory=128Mi")))

    async def release(self, container: str) -> None:
        await retrying(lambda: self.masters.Release(api.ContainerName(container=container)))

    async def finish(self, code: int, reason: str) -> None:
        await retrying(lambda: self.masters.Finish(api.FinishRequest(app=self.app.id, exit_code=code, reason=reason)))


async def unless_ended(call: Callable[[], Awaitable[object]]) -> None:
    """A container or the app may end at any moment. The stream will say so."""
    try:
        await retrying(call)
    except grpc.aio.AioRpcError as error:
        if error.code() not in (grpc.StatusCode.FAILED_PRECONDITION, grpc.StatusCode.NOT_FOUND):
            raise


def log(line: str) -> None:
    print(line, file=sys.stderr)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("below", type=int)
    parser.add_argument("--queue", default="")
    parser.add_argument("--shards", type=int, default=4)
    parser.add_argument("--pause", type=float, default=0, help="seconds after each step, to watch it work")
    options = parser.parse_args()
    if not 0 < options.shards <= options.below:
        parser.error("every shard needs a number")

    bounds = [options.below * part // options.shards for part in range(options.shards + 1)]
    shards = [Shard(low, high) for low, high in pairwise(bounds)]
    async with connect() as channel:
        app = await Master(channel, shards, options.pause).run(options.queue)
    if app.state != api.App.SUCCEEDED:
        sys.exit(f"{app.id} did not succeed: {app.reason}")
    print(sum(shard.found for shard in shards))


if __name__ == "__main__":
    asyncio.run(main())
