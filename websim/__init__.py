"""Find similar web pages by what they say and how they look.

with websim.Index.open("news.websim", create=True) as index:
    index.add("crawl.warc.gz")
    hits = index.similar("https://example.org/a")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from websim.core.errors import (
    BrowserError,
    ClusterError,
    EncoderError,
    PageError,
    SourceError,
    StoreError,
    UnknownPageError,
    UsageError,
    WebsimError,
)

if TYPE_CHECKING:
    from websim.core.screenshot import Screenshot
    from websim.core.settings import Limits
    from websim.diagnosis import doctor
    from websim.index import Index
    from websim.indexer.build.report import Report
    from websim.indexer.sources.inputs import Html
    from websim.search.compare.comparing import Comparison
    from websim.search.similar.hits import Hit
    from websim.server.pairing import extension
    from websim.server.running import serve
    from websim.standalone import changes, compare, inspect, redirects, wireframe

__version__ = "0.1.0"
__all__ = [
    "BrowserError",
    "ClusterError",
    "Comparison",
    "EncoderError",
    "Hit",
    "Html",
    "Index",
    "Limits",
    "PageError",
    "Report",
    "Screenshot",
    "SourceError",
    "StoreError",
    "UnknownPageError",
    "UsageError",
    "WebsimError",
    "changes",
    "compare",
    "doctor",
    "extension",
    "inspect",
    "redirects",
    "serve",
    "wireframe",
]

# Loaded on first use, so that `websim --help` does not wait for NumPy and FAISS.
_HOMES = {
    "Comparison": "websim.search.compare.comparing",
    "Hit": "websim.search.similar.hits",
    "Html": "websim.indexer.sources.inputs",
    "Index": "websim.index",
    "Limits": "websim.core.settings",
    "Report": "websim.indexer.build.report",
    "Screenshot": "websim.core.screenshot",
    "changes": "websim.standalone",
    "compare": "websim.standalone",
    "doctor": "websim.diagnosis",
    "extension": "websim.server.pairing",
    "inspect": "websim.standalone",
    "redirects": "websim.standalone",
    "serve": "websim.server.running",
    "wireframe": "websim.standalone",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'websim' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__():
        return __all__
