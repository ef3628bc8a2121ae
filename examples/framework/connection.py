"""Reaches the host by the variables that `heddle` reads."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

import grpc

T = TypeVar("T")


def connect() -> grpc.aio.Channel:
    """On the network, HEDDLE_HOME needs to hold only a copy of the host's certificate.pem."""
    home = Path(os.environ.get("HEDDLE_HOME") or "~/.local/state/heddle").expanduser().absolute()
    if address := os.environ.get("HEDDLE_ADDRESS"):
        channel = grpc.ssl_channel_credentials((home / "certificate.pem").read_bytes())
    else:
        address, channel = f"unix:{home}/heddle.sock", grpc.local_channel_credentials(grpc.LocalConnectionType.UDS)
    if (token := os.environ.get("HEDDLE_TOKEN")) is not None:
        channel = grpc.composite_channel_credentials(channel, grpc.access_token_call_credentials(token.strip()))
    # The name in the certificate. On the socket it replaces gRPC's default, the path, which is no valid authority.
    return grpc.aio.secure_channel(address, channel, [("grpc.default_authority", "heddle")])


async def retrying(call: Callable[[], Awaitable[T]], seconds: int = 600) -> T:
    """Waits out a restart of the host. Every call that a master makes is safe to repeat."""
    for _ in range(seconds):
        try:
            return await call()
        except grpc.aio.AioRpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
        await asyncio.sleep(1)
    return await call()
