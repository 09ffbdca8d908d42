"""Run a job on Dask distributed. Import this only when there is a cluster."""

import contextlib
import pickle
import threading
import time
import uuid
from concurrent.futures import CancelledError
from typing import Any

from shapesieve.apps.batch.job import Job, Outcome, failure
from shapesieve.apps.batch.pools import Pool
from shapesieve.core.errors import ClusterError
from shapesieve.core.extras import optional_module
from shapesieve.io.frames import Frame

distributed: Any = optional_module("distributed", "distributed", "running on a cluster")

PATIENCE_SECONDS = 60.0
"""How long a cluster may have no workers."""

_CONNECT_SECONDS, _POLL_SECONDS = 10, 1.0
_UNPACKING = threading.Lock()
_UNREACHABLE = OSError, CancelledError, distributed.client.ClosedClientError


class _JobHolder(distributed.WorkerPlugin):
    """The scheduler gives a plugin to each worker once, including those that join later."""

    def __init__(self, job: Job) -> None:
        self._job: bytes | Job = pickle.dumps(job)  # the scheduler need not unpack the model

    def job(self) -> Job:
        with _UNPACKING:
            if isinstance(self._job, bytes):
                self._job = pickle.loads(self._job)
            return self._job  # type: ignore[return-value]


def _run(plugin: str, packed: bytes) -> tuple[list[Outcome], float]:
    worker, frames = distributed.get_worker(), pickle.loads(packed)
    outcomes, seconds = worker.plugins[plugin].job().run(frames, 1)
    for frame, outcome in zip(frames, outcomes, strict=True):
        if "error" in outcome.record and frame.path and not frame.path.exists():
            raise ClusterError(
                f"the worker at {worker.address} cannot see {frame.path}; mount the files under "
                "that path, or use --send-files"
            )
    return outcomes, seconds


class ClusterPool(Pool):
    seconds_per_task = 0.3

    def __init__(self, job: Job, client: Any) -> None:
        """`client` is a `distributed.Client`, or a scheduler's address."""
        self._name, self._stack = f"shapesieve-{uuid.uuid4().hex}", contextlib.ExitStack()
        self._futures: set[Any] = set()
        try:
            if isinstance(client, str):
                own = distributed.Client(client, timeout=_CONNECT_SECONDS, set_as_default=False)
                self._stack.callback(own.close)
                client = own
            self._client = client
            client.register_plugin(_JobHolder(job), self._name)
            self._count_workers()
        except (*_UNREACHABLE, ValueError) as error:
            self._stack.close()
            raise ClusterError(f"cannot use the cluster at {client} ({error})") from error

    def weight(self, frame: Frame) -> int:
        return 0 if frame.path else frame.pixels

    def submit(self, frames: list[Frame], alone: bool) -> Any:
        try:
            if time.monotonic() > self._counted + _POLL_SECONDS:
                self._count_workers()
            future = self._client.submit(_run, self._name, pickle.dumps(frames), pure=False)
        except _UNREACHABLE as error:
            raise _lost(error) from error
        self._futures.add(future)
        return future

    def result(self, future: Any, frames: list[Frame]) -> tuple[list[Outcome], float]:
        try:
            return self._wait(future)
        except distributed.KilledWorker:  # Dask has tried it on several; find the frame to blame
            if len(frames) == 1:
                return [failure(frames[0], "each worker that tried it died")], self.seconds_per_task
            parts = [self.result(self.submit([frame], False), [frame]) for frame in frames]
            return [outcomes[0] for outcomes, _ in parts], sum(seconds for _, seconds in parts)
        except _UNREACHABLE as error:
            raise _lost(error) from error
        finally:
            self._futures.discard(future)

    def _wait(self, future: Any) -> tuple[list[Outcome], float]:
        staffed = time.monotonic()
        while True:
            with contextlib.suppress(TimeoutError):
                return future.result(_POLL_SECONDS)
            if self._count_workers():
                staffed = time.monotonic()
            elif time.monotonic() > staffed + PATIENCE_SECONDS:
                raise ClusterError(f"the cluster has had no workers for {PATIENCE_SECONDS:g} s")

    def _count_workers(self) -> int:
        if self._client.status != "running":
            raise ConnectionError("the connection is closed")
        threads = sum(self._client.nthreads().values())
        self.workers, self._counted = max(1, threads), time.monotonic()
        return threads

    def close(self) -> None:
        with self._stack, contextlib.suppress(*_UNREACHABLE):
            if self._client.status == "running":
                self._client.cancel(list(self._futures))
                self._client.unregister_worker_plugin(self._name)


def _lost(error: BaseException) -> ClusterError:
    return ClusterError(f"lost the cluster's scheduler ({error})")
