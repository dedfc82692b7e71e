"""What every route that takes input shares: a bounded body, and waiting until it is durable."""

from __future__ import annotations

import asyncio
import gzip
import io
import zlib
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from turnwatch.formats.payloads import GZIP_MAGIC
from turnwatch.pipeline.intake import Record, Rejections, TryLater
from turnwatch.pipeline.service import Service

T = TypeVar("T")

_BODIES_IN_MEMORY = 4  # of the largest size
_QUEUE_SECONDS = 20.0
_SMALL_BODY_BYTES = 32 * 1024


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Serving = Annotated[Service, Depends(_service)]


async def _body(request: Request) -> AsyncIterator[bytes]:
    state = request.app.state
    limit = state.service.settings.max_request_bytes
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise HTTPException(415, "Content-Encoding must be gzip, or absent")
    held = 0

    def hold(size: int) -> None:
        nonlocal held
        state.bytes_held += size - held
        held = size
        if size > limit:
            raise HTTPException(413, f"the body is larger than max_request_bytes ({limit:,})")
        if state.bytes_held > _BODIES_IN_MEMORY * limit:
            raise TryLater("too much is waiting to be judged")

    try:
        chunks = []
        async for chunk in request.stream():
            hold(held + len(chunk))
            chunks.append(chunk)
        body = b"".join(chunks)
        chunks.clear()
        if encoding == "gzip" or body.startswith(GZIP_MAGIC):
            with gzip.GzipFile(fileobj=io.BytesIO(body)) as packed:
                hold(0)
                while chunk := packed.read(2**20):
                    hold(held + len(chunk))
                    chunks.append(chunk)
                    await asyncio.sleep(0)
            body = b"".join(chunks)
            chunks.clear()
        yield body
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        message = "the gzip data is damaged or cut short (with curl, use --data-binary)"
        raise HTTPException(400, message) from error
    except ClientDisconnect as error:
        raise HTTPException(400, "the body is cut short") from error
    finally:
        state.bytes_held -= held


Body = Annotated[bytes, Depends(_body)]


async def parse(read: Callable[[bytes], T], body: bytes) -> T:
    """A large body is read on a thread, so that other requests are answered meanwhile."""
    return read(body) if len(body) <= _SMALL_BODY_BYTES else await run_in_threadpool(read, body)


async def make_durable(service: Service, records: Sequence[Record]) -> Rejections:
    """Raises `TryLater` if the records were not taken."""
    if not records:
        return []
    submitted = service.submit(records)
    done = asyncio.wrap_future(submitted)
    await asyncio.wait([done], timeout=_QUEUE_SECONDS)
    # Once their turn has come, the answer must say what really became of them.
    if not done.done() and submitted.cancel():
        raise TryLater("the records waited too long for their turn")
    return await done
