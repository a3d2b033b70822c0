"""What a page means, as a sentence encoder's vector of its heading and main text."""

import functools
import logging
import os
import sys
import threading
from collections.abc import Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from websim.core.blocks import BlockClass
from websim.core.errors import EncoderError, UsageError
from websim.core.page import Derived, Page
from websim.core.settings import EncoderRecord
from websim.core.versions import Versions
from websim.indexer.child_process import ChildProcess
from websim.indexer.derive import stored_blocks

log = logging.getLogger("websim")

# Small encoders read about 128 tokens, so a page's vector is the mean of its first passages.
_PASSAGE_BYTES, _PASSAGES = 600, 3
_PROBE = "The harbour bridge opens on Monday, and ferries will still run at night."
_LEAST_VERSION = 6  # earlier ones run the code in a model's folder, which an index may name
_SAME_MODEL = 0.999  # the cosine of two probes; other hardware rounds otherwise


class Encoder(Protocol):
    def encode(self, texts: list[str], /) -> Any:
        """A row of numbers for each text."""


EncoderRef = Encoder | str | os.PathLike[str]  # an object, a model's name or its folder

_models: dict[EncoderRecord, Encoder] = {}  # those that this process has met
_lock = threading.Lock()  # tokenizers are not thread-safe


def record_of(
    given: EncoderRef, known: EncoderRecord | None = None, anew: bool = False
) -> EncoderRecord:
    """`known` if that is the same model, wherever it comes from now.

    Pages that were encoded without the model's prompts stay so, unless all are encoded `anew`.
    """
    if isinstance(given, str | os.PathLike):
        name = os.fspath(given)
        if (folder := Path(name).expanduser()).is_dir():
            name = str(folder.resolve())
        model = _load(name)
    elif callable(getattr(given, "encode", None)):
        name, model = type(given).__name__, given
    else:
        raise UsageError("give as encoder a model's name or folder, or an object with `encode`")
    probe = tuple(_encode(model, [_PROBE])[0].astype(float).round(5).tolist())
    record = EncoderRecord(name, probe, by_name=model is not given, prompted=_has_prompts(model))
    if known and _is_same(known, record):
        prompted = record.prompted if anew else known.prompted
        record = replace(record if record.by_name else known, probe=known.probe, prompted=prompted)
    _models[record] = model
    return record


def require_same(given: EncoderRef, known: EncoderRecord) -> EncoderRecord:
    record = record_of(given, known)
    if record.probe != known.probe:
        raise UsageError(
            f"the index was built with the encoder {known.name}, and {record.name} is another "
            "model; use that one, or change it for all pages with `websim rebuild --encoder`"
        )
    return record


def lend(given: EncoderRef, known: EncoderRecord | None) -> None:
    """From now on this process uses `given` for the index whose encoder is `known`."""
    if known is None:
        raise UsageError("this index has no encoder yet; give it to `add` or `rebuild`")
    _models[known] = _models[require_same(given, known)]


def meanings(
    texts: Sequence[str], record: EncoderRecord, as_query: bool = False
) -> NDArray[np.float16]:
    """A row of length 1 for each text, or of zeros for an empty one. Raises EncoderError."""
    model = _model(record)
    method = ("encode_query" if as_query else "encode_document") if record.prompted else "encode"
    passages = [(row, passage) for row, text in enumerate(texts) for passage in _passages(text)]
    sums = np.zeros((len(texts), len(record.probe)), np.float32)
    if passages:
        rows, pieces = zip(*passages, strict=True)
        sizes = np.array([[len(piece.encode())] for piece in pieces])
        np.add.at(sums, list(rows), _encode(model, list(pieces), method) * sizes)
    return _unit(sums).astype(np.float16)


def encoded(pages: Sequence[Page], record: EncoderRecord | None) -> list[Page]:
    """Fills in the meanings that are missing. If the encoder is missing too, it warns."""
    lacking = [at for at, page in enumerate(pages) if not page.derived.meaning.any()]
    done = list(pages)
    if record and lacking and _is_available(record):
        rows = meanings([text_of(done[at].derived) for at in lacking], record)
        for at, row in zip(lacking, rows, strict=True):
            done[at] = replace(done[at], derived=replace(done[at].derived, meaning=row))
    return done


def encoded_again(
    pages: Sequence[Page], earlier: Sequence[Derived], record: EncoderRecord | None
) -> list[Page]:
    """For pages that were derived again. While the encoder is missing, each keeps what it had."""
    done = encoded(pages, record)
    for at, (page, had) in enumerate(zip(done, earlier, strict=True)):
        is_same_encoder = record and Versions.of(had.model).meaning == record.version
        if is_same_encoder and not page.derived.meaning.any():
            done[at] = replace(page, derived=replace(page.derived, meaning=had.meaning))
    return done


def text_of(page: Derived) -> str:
    blocks = stored_blocks(page)
    headings = [blocks.text[at] for at in np.flatnonzero(blocks.classes == BlockClass.HEADING)[:1]]
    return "\n".join([*(h for h in headings if not page.main_text.startswith(h)), page.main_text])


def _has_prompts(model: Encoder) -> bool:
    prompts = getattr(model, "prompts", None)
    return hasattr(model, "encode_query") and isinstance(prompts, dict) and any(prompts.values())


def _passages(text: str) -> list[str]:
    """Counted in bytes, since a character of Chinese says as much as three letters."""
    rest = " ".join(text[: 2 * _PASSAGES * _PASSAGE_BYTES].split()).encode(errors="replace")
    passages: list[str] = []
    while rest and len(passages) < _PASSAGES:
        space = rest.rfind(b" ", _PASSAGE_BYTES // 2, _PASSAGE_BYTES)
        end = space if space > 0 and len(rest) > _PASSAGE_BYTES else _PASSAGE_BYTES
        passages.append(rest[:end].decode(errors="ignore"))
        rest = rest[end:].lstrip()
    return passages


def _is_available(record: EncoderRecord) -> bool:
    try:
        _model(record)
    except EncoderError as error:
        _warn_once(str(error))
        return False
    return True


@functools.cache
def _warn_once(cause: str) -> None:
    log.warning("%s. New pages get no meaning until `websim rebuild --encoder` is run", cause)


def _model(record: EncoderRecord) -> Encoder:
    if record not in _models:
        if not record.by_name:
            raise EncoderError(
                f"the index's encoder is a {record.name} object; pass it to Index.open(encoder=...)"
            )
        if record_of(record.name, record) != record:
            raise EncoderError(
                f"{record.name} is no longer the model that the index was built with; restore it, "
                "or run `websim rebuild --encoder`"
            )
    return _models[record]


@functools.lru_cache(maxsize=1)
def _load(name: str) -> Encoder:
    try:
        version = metadata.version("sentence-transformers")
    except metadata.PackageNotFoundError:
        version = "0"
    if int(version.partition(".")[0]) < _LEAST_VERSION:
        raise EncoderError(
            f"an encoder needs the extra `meaning`, with sentence-transformers {_LEAST_VERSION} or "
            'later; in a clone, run pip install ".[meaning]"'
        )
    try:
        return EncoderProcess(name) if sys.platform == "darwin" else _sentence_transformer(name)
    except Exception as error:  # the hub's client, the file system and the model's own code
        cause = str(error).strip().partition("\n")[0]
        raise EncoderError(
            f"cannot load the encoder {name} ({cause}); give a model's name on the Hugging Face "
            "Hub, or its folder"
        ) from error


def _sentence_transformer(name: str) -> Encoder:
    from sentence_transformers import SentenceTransformer

    model: Encoder = SentenceTransformer(name)
    return model


class EncoderProcess:
    """On macOS, FAISS and PyTorch each bring an OpenMP library, and a process with both aborts."""

    def __init__(self, name: str) -> None:
        child = ChildProcess()
        child.start(_sentence_transformer, name)
        self.prompts: dict[str, str] = child.call("__getattribute__", "prompts")
        self.encode = functools.partial(child.call, "encode")
        self.encode_query = functools.partial(child.call, "encode_query")
        self.encode_document = functools.partial(child.call, "encode_document")


def _encode(model: Encoder, texts: list[str], method: str = "encode") -> NDArray[np.float32]:
    with _lock:
        rows = np.asarray(getattr(model, method)(texts), np.float32)
    if rows.ndim != 2 or len(rows) != len(texts) or not rows.size or not np.isfinite(rows).all():
        raise EncoderError(
            f"the encoder gave an array of shape {rows.shape} for {len(texts)} text(s); "
            "`encode` has to return one row of finite numbers for each"
        )
    return _unit(rows)


def _unit(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))


def _is_same(a: EncoderRecord, b: EncoderRecord) -> bool:
    same_size = len(a.probe) == len(b.probe)
    return a.probe == b.probe or (same_size and np.dot(a.probe, b.probe) >= _SAME_MODEL)
