"""What one run of a build leaves for the next, besides its pages.

A saved page is known again by its digest. A live page has to be fetched for that, and may differ
each time. So a build notes when it began, and until it has finished once, the same sources leave
out the URLs that were captured since. After that, running it again takes new captures.

It also notes its settings and limits, since pages that failed may pass under others.
"""

import hashlib
import time
from collections.abc import Sequence

from websim.indexer.store.store import Store

_CONDITIONS = "build-conditions"


class Attempt:
    def __init__(
        self, store: Store, names: Sequence[bytes], conditions: str, renders: bool
    ) -> None:
        self._store, self._renders = store, renders
        self._key = "unfinished-build/" + hashlib.sha256(b"\0".join(sorted(names))).hexdigest()[:16]
        with store.reader() as reader:
            noted, earlier = reader.catalog.note(self._key), reader.catalog.note(_CONDITIONS)
        self.resumed = noted is not None
        self._began = int(noted) if noted else time.time_ns() // 1000
        self._conditions = conditions.encode()
        self.conditions_changed = earlier not in (None, self._conditions)

    def begin(self) -> None:
        unchanged = {} if self.conditions_changed else {_CONDITIONS: self._conditions}
        self._store.put_notes({self._key: str(self._began).encode(), **unchanged})

    def finish(self) -> None:
        self._store.put_notes({_CONDITIONS: self._conditions, self._key: None})

    def links_if_done(self, url: str) -> Sequence[str] | None:
        """The links of a page that an earlier run of this build indexed, else None."""
        with self._store.reader() as reader:
            info = reader.find(url) if self.resumed else None
            if info and info.captured_at >= self._began and (info.is_rendered or not self._renders):
                return reader.rendering(info.id).links
        return None
