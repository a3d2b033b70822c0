"""Long work in the background, with progress that a client can ask for."""

import logging
import secrets
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal

from starlette.exceptions import HTTPException

from websim.core.arguments import Progress
from websim.core.errors import WebsimError
from websim.server.errors import UNEXPECTED, busy
from websim.server.settings import JOB_QUEUE, KEPT_JOBS

log = logging.getLogger("websim")

Kind = Literal["add", "remove", "match", "cluster"]
Work = Callable[[Progress], Any]


class _Cancelled(Exception):
    pass


@dataclass
class Job:
    """`result` comes with the status `done`, and `error` with `failed`."""

    id: str
    kind: Kind
    status: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    done: int = 0
    total: int | None = None
    result: Any = None
    error: str | None = None
    _key: Hashable = None
    _version: str = ""
    _stop: threading.Event = field(default_factory=threading.Event)

    @property
    def is_over(self) -> bool:
        return self.status not in ("queued", "running")

    def cancel(self) -> None:
        """Takes effect at the next report of progress. What was finished is kept."""
        self._stop.set()

    def report(self, done: int, total: int | None) -> None:
        if self._stop.is_set():
            raise _Cancelled
        self.done, self.total = done, total


class Jobs:
    """Changes run one after another, as do matches and clusterings, each in a lane of its own."""

    def __init__(self) -> None:
        writing = ThreadPoolExecutor(1)
        self._lanes: dict[Kind, ThreadPoolExecutor] = {
            "add": writing,
            "remove": writing,
            "match": ThreadPoolExecutor(1),
            "cluster": ThreadPoolExecutor(1),
        }
        self._jobs: dict[str, Job] = {}
        self._lock = threading.RLock()

    def start(self, kind: Kind, work: Work) -> Job:
        with self._lock:
            if self.pending() >= JOB_QUEUE:
                raise busy(f"{JOB_QUEUE} jobs are waiting already")
            of_kind = [job for job in self._jobs.values() if job.kind == kind and job.is_over]
            for old in of_kind[: -KEPT_JOBS[kind]]:
                del self._jobs[old.id]
            job = Job(secrets.token_hex(8), kind)
            self._jobs[job.id] = job
        self._lanes[kind].submit(_run, job, work)
        return job

    def shared(self, kind: Kind, work: Work, key: Hashable, version: str) -> Job:
        """The job of this `key` that is under way, or done at this version, or else a new one."""
        with self._lock:
            for job in self._jobs.values():
                is_current = job.status == "done" and job._version == version
                if job._key == key and (is_current or not (job.is_over or job._stop.is_set())):
                    return job
            job = self.start(kind, work)
            job._key, job._version = key, version
            return job

    def get(self, id_: str) -> Job:
        job = self._jobs.get(id_)
        if job is None:
            raise HTTPException(404, f"there is no job {id_}; only the latest are kept")
        return job

    def result(self, id_: str, kind: Kind) -> Any:
        job = self.get(id_)
        if (job.kind, job.status) != (kind, "done"):
            raise HTTPException(409, f"{id_} is no finished {kind} job; see /api/jobs/{id_}")
        return job.result

    def pending(self) -> int:
        return sum(not job.is_over for job in list(self._jobs.values()))

    def close(self) -> None:
        for job in list(self._jobs.values()):
            job.cancel()
        for lane in self._lanes.values():
            lane.shutdown()


def _run(job: Job, work: Work) -> None:
    try:
        job.report(0, None)
        job.status = "running"
        job.result = work(job.report)
        job.status = "done"
    except _Cancelled:
        job.status = "cancelled"
    except WebsimError as error:
        job.error, job.status = str(error), "failed"
    except Exception as error:
        log.exception("the job %s met %r", job.kind, error)
        job.error, job.status = UNEXPECTED, "failed"
