"""Long work in the background, with progress that a client can ask for."""

import logging
import secrets
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal

from starlette.exceptions import HTTPException

from websim.core.errors import WebsimError
from websim.server.errors import UNEXPECTED, busy
from websim.server.settings import JOB_QUEUE, KEPT_JOBS, KEPT_OTHER_JOBS

log = logging.getLogger("websim")

Kind = Literal[
    "add", "remove", "match", "cluster", "dedupe", "changes", "redirects", "compact", "rebuild"
]
Work = Callable[..., Any]  # called with `progress=`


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
    warnings: list[str] = field(default_factory=list)  # such as a file that holds no page
    _rows: list[Any] = field(default_factory=list)  # what it has found so far
    _work: Work | None = None  # until it starts
    _starting: threading.Lock = field(default_factory=threading.Lock)
    _key: Hashable = None
    _version: str = ""
    _stop: threading.Event = field(default_factory=threading.Event)

    @property
    def is_over(self) -> bool:
        return self.status not in ("queued", "running")

    def cancel(self) -> None:
        """A running job stops at its next report of progress. What was finished is kept."""
        self._stop.set()
        with self._starting:
            if self.status == "queued":  # dropping the work frees the upload that it holds
                self.status, self._work = "cancelled", None

    def report(self, done: int, total: int | None) -> None:
        if self._stop.is_set():
            raise _Cancelled
        self.done, self.total = done, total

    def run(self) -> None:
        with self._starting:
            work, self._work = self._work, None
            if work is None:
                return
            self.status = "running"
        try:
            self.result = work(progress=self.report)
            self.status = "done"
        except _Cancelled:
            self.status = "cancelled"
        except WebsimError as error:
            self.error, self.status = str(error), "failed"
        except Exception as error:
            log.exception("the job %s met %r", self.kind, error)
            self.error, self.status = UNEXPECTED, "failed"


class Jobs:
    """Jobs run one after another in each of three queues: writing, matching and analysis."""

    def __init__(self) -> None:
        writing, analysis = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._queues: dict[Kind, ThreadPoolExecutor] = {
            "add": writing,
            "remove": writing,
            "compact": writing,
            "rebuild": writing,
            "match": ThreadPoolExecutor(1),
            "cluster": analysis,
            "dedupe": analysis,
            "changes": analysis,
            "redirects": analysis,
        }
        self._jobs: dict[str, Job] = {}
        self._lock = threading.RLock()

    def start(self, kind: Kind, work: Work, **lists: Any) -> Job:
        """`lists` are the job's lists that the work adds to: `warnings` and `_rows`."""
        with self._lock:
            if self.pending() >= JOB_QUEUE:
                raise busy(f"{JOB_QUEUE} jobs are waiting already")
            of_kind = [job for job in self._jobs.values() if job.kind == kind and job.is_over]
            for old in of_kind[: -KEPT_JOBS.get(kind, KEPT_OTHER_JOBS)]:
                del self._jobs[old.id]
            job = Job(secrets.token_hex(8), kind, _work=work, **lists)
            self._jobs[job.id] = job
        self._queues[kind].submit(job.run)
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

    def rows(self, id_: str, kind: Kind) -> list[Any]:
        job = self.get(id_)
        if job.kind != kind:
            raise HTTPException(409, f"{id_} is no {kind} job; see /api/jobs/{id_}")
        return job._rows

    def pending(self) -> int:
        return sum(not job.is_over for job in list(self._jobs.values()))

    def close(self) -> None:
        for job in list(self._jobs.values()):
            job.cancel()
        for queue in self._queues.values():
            queue.shutdown()
