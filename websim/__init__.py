"""Find similar web pages by what they say and how they look.

with websim.Index.open("news.websim", create=True) as index:
    index.add("crawl.warc.gz")
    hits = index.similar("https://example.org/a")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from websim.core.errors import (
    BrowserError,
    PageError,
    SourceError,
    StoreError,
    UnknownPageError,
    UsageError,
    WebsimError,
)

if TYPE_CHECKING:
    from websim.api.diagnosis import doctor
    from websim.api.index import Index
    from websim.api.results import Comparison, Hit
    from websim.api.standalone import compare, inspect, wireframe
    from websim.core.settings import Limits
    from websim.indexer.build.distributed.connecting import ClusterError
    from websim.indexer.build.report import Report
    from websim.indexer.sources.inputs import Html
    from websim.server.running import serve

__version__ = "0.1.0"
__all__ = [
    "BrowserError",
    "ClusterError",
    "Comparison",
    "Hit",
    "Html",
    "Index",
    "Limits",
    "PageError",
    "Report",
    "SourceError",
    "StoreError",
    "UnknownPageError",
    "UsageError",
    "WebsimError",
    "compare",
    "doctor",
    "inspect",
    "serve",
    "wireframe",
]

# Loaded on first use, so that `websim --help` does not wait for NumPy and FAISS.
_HOMES = {
    "ClusterError": "websim.indexer.build.distributed.connecting",
    "Comparison": "websim.api.results",
    "Hit": "websim.api.results",
    "Html": "websim.indexer.sources.inputs",
    "Index": "websim.api.index",
    "Limits": "websim.core.settings",
    "Report": "websim.indexer.build.report",
    "compare": "websim.api.standalone",
    "doctor": "websim.api.diagnosis",
    "inspect": "websim.api.standalone",
    "serve": "websim.server.running",
    "wireframe": "websim.api.standalone",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'websim' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__():
        return __all__
