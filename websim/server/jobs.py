"""Long work in the background, with progress that a client can ask for."""

import contextlib
import logging
import secrets
import threading
from collections.abc import Callable, Hashable, Iterator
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
_QUEUES: tuple[tuple[Kind, ...], ...] = (
    ("add", "remove", "compact", "rebuild"),
    ("match",),
    ("cluster", "dedupe", "changes", "redirects"),
)
Work = Callable[["Job"], Any]


class _Cancelled(Exception):
    pass


@dataclass
class Job:
    """`result` comes with the status `done`, and `error` with `failed`.

    `stopping` tells that it was asked to stop. `indexed` counts the pages that an addition has
    stored, which stay however it ends.
    """

    id: str
    kind: Kind
    status: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    done: int = 0
    total: int | None = None
    result: Any = None
    error: str | None = None
    warnings: list[str] = field(default_factory=list)  # such as a file that holds no page
    stopping: bool = False
    indexed: int = 0
    _work: Work | None = None  # until it starts
    _key: Hashable = None
    _version: str = ""

    def __post_init__(self) -> None:
        self.rows: list[Any] = []  # what it has found so far, which has routes of its own
        self._starting = threading.Lock()

    @property
    def is_over(self) -> bool:
        return self.status not in ("queued", "running")

    def cancel(self) -> None:
        """A running job stops at its next report of progress. What was finished is kept."""
        self.stopping |= not self.is_over
        with self._starting:
            if self.status == "queued":  # dropping the work frees the upload that it holds
                self.status, self._work = "cancelled", None

    def report(self, done: int, total: int | None) -> None:
        if self.stopping:
            raise _Cancelled
        self.done, self.total = done, total

    def run(self) -> None:
        with self._starting:
            work, self._work = self._work, None
            if work is None:
                return
            self.status = "running"
        try:
            self.result = work(self)
            self.status = "done"
        except _Cancelled:
            self.status = "cancelled"
        except WebsimError as error:
            self.error, self.status = str(error), "failed"
        except Exception as error:
            log.exception("the job %s met %r", self.kind, error)
            self.error, self.status = UNEXPECTED, "failed"


def reporting(call: Callable[..., Any], **arguments: Any) -> Work:
    """The work of a call that takes `progress`."""
    return lambda job: call(**arguments, progress=job.report)


class Jobs:
    """Jobs run one after another in each of three queues: writing, matching and analysis."""

    def __init__(self) -> None:
        self._queues: dict[Kind, ThreadPoolExecutor] = {}
        for kinds in _QUEUES:
            self._queues |= dict.fromkeys(kinds, ThreadPoolExecutor(1))
        self._jobs: dict[str, Job] = {}
        self._lock = threading.RLock()

    @contextlib.contextmanager
    def room(self) -> Iterator[None]:
        """Within it one job can start, so an upload that is taken for that job is not lost."""
        with self._lock:
            if self.pending() >= JOB_QUEUE:
                raise busy(f"{JOB_QUEUE} jobs are waiting already")
            yield

    def start(self, kind: Kind, work: Work, **fields: Any) -> Job:
        with self.room():
            of_kind = [job for job in self._jobs.values() if job.kind == kind and job.is_over]
            for old in of_kind[: -KEPT_JOBS.get(kind, KEPT_OTHER_JOBS)]:
                del self._jobs[old.id]
            job = Job(secrets.token_hex(8), kind, _work=work, **fields)
            self._jobs[job.id] = job
        self._queues[kind].submit(job.run)
        return job

    def shared(self, kind: Kind, work: Work, key: Hashable, version: str) -> Job:
        """The job of this `key` that is under way, or done at this version, or else a new one."""
        with self._lock:
            for job in self._jobs.values():
                is_current = job.status == "done" and job._version == version
                if job._key == key and (is_current or not (job.is_over or job.stopping)):
                    return job
            return self.start(kind, work, _key=key, _version=version)

    def get(self, id_: str, kind: Kind | None = None) -> Job:
        job = self._jobs.get(id_)
        if job is None:
            raise HTTPException(404, f"there is no job {id_}; only the latest are kept")
        if kind not in (None, job.kind):
            raise HTTPException(409, f"{id_} is no {kind} job; see /api/jobs/{id_}")
        return job

    def result(self, id_: str, kind: Kind) -> Any:
        job = self.get(id_, kind)
        if job.status != "done":
            raise HTTPException(409, f"{id_} is no finished {kind} job; see /api/jobs/{id_}")
        return job.result

    def pending(self) -> int:
        return sum(not job.is_over for job in list(self._jobs.values()))

    def close(self) -> None:
        for job in list(self._jobs.values()):
            job.cancel()
        for queue in self._queues.values():
            queue.shutdown()
