"""The screenshots in a zip file, which are chosen as those in a folder are."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from websim.core.capture import Capture, Problem
from websim.core.errors import PageError
from websim.core.screenshot import Screenshot
from websim.indexer.sources import bodies, content, screenshots, storage
from websim.indexer.sources.formats import IMAGE_SUFFIXES, PAGE_SUFFIXES, suffix_of
from websim.indexer.sources.storage import Entry
from websim.indexer.sources.zips import ZIP_ERRORS, member_names, open_zip

_OF_A_DOCUMENT = {"[Content_Types].xml", "mimetype"}  # Office, OpenDocument and EPUB
_OF_A_SITE = (*PAGE_SUFFIXES, "php")
_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # Python unpacks the others without a limit


@dataclass(frozen=True)
class Members:
    screenshots: list[str]
    resources: int  # the other pictures
    has_pages: bool


def members_of(entry: Entry) -> Members:
    names = (member_names(entry) or []) if suffix_of(entry.name) in ("zip", "") else []
    names = names if _OF_A_DOCUMENT.isdisjoint(names) else []
    suffixes = {
        name: suffix_of(storage.name_of(name))
        for name in sorted(names)
        if not storage.name_of(name).startswith(".")
    }
    chosen = pictures = [name for name in suffixes if suffixes[name] in IMAGE_SUFFIXES]
    if is_site := any(suffix in _OF_A_SITE for suffix in suffixes.values()):
        chosen = [name for name in pictures if screenshots.is_named_by_url(storage.name_of(name))]
    has_pages = is_site or not {"mhtml", "mht", "har", "zip"}.isdisjoint(suffixes.values())
    return Members(chosen, len(pictures) - len(chosen), has_pages)


def read_zipped(entry: Entry, root: str, source: str) -> Iterator[Capture | Problem]:
    """A member's name is the route of its URL, so that the rest still names a file."""
    url = storage.url_of(entry.location)
    try:
        members = members_of(entry)
    except OSError as error:
        yield content.as_problem(bodies.unreadable(error), url, source, entry.modified)
        return
    for name in members.screenshots:
        opener = _InZip(entry, name)
        yield screenshots.read_stored(opener, f"{url}#/{quote(name)}", name, entry, root, source)
    if members.has_pages:
        others = f" and {members.resources:,} other picture(s)" * bool(members.resources)
        detail = f"besides its screenshots it holds saved pages{others}; unpack it to read those"
        yield Problem(url, source, "packed", detail, True, entry.modified)


@dataclass(frozen=True)
class _InZip:
    entry: Entry
    name: str

    def screenshot(self) -> Screenshot:
        try:
            with open_zip(self.entry.location, 0, self.entry.size) as bundle:
                member = bundle.getinfo(self.name)
                if member.flag_bits & 1 or member.compress_type not in _BOUNDED:
                    detail = "it is encrypted, or packed by an unusual method; unpack it"
                    raise PageError("packed", detail, skipped=True)
                screenshots.check_size(member.file_size)
                with bundle.open(member) as file:
                    return Screenshot(screenshots.checked(file.read(member.file_size)))
        except OSError as error:
            raise bodies.unreadable(error) from error
        except (*ZIP_ERRORS, KeyError) as error:
            raise PageError("unreadable", f"the zip file is damaged there ({error})") from error
