"""The domains that may show the protected pages."""

from collections.abc import Iterable

import ada_url

from websim.core.errors import UsageError
from websim.core.identity import site_of


class Owners:
    """The named domains with their subdomains, and the sites that the protected pages are on.

    Only URLs count. A clone can copy what a page declares, such as its canonical URL.
    """

    def __init__(self, named: Iterable[str], protected_urls: Iterable[str]) -> None:
        self.named = sorted({_named_host(name) for name in named})
        self._protected = {owner for url in protected_urls if (owner := _owner(url))}

    def owns(self, url: str) -> bool:
        if site_of(url) is None:
            return False
        host = _host(url)
        return _owner(url) in self._protected or any(
            host == name or host.endswith(f".{name}") for name in self.named
        )


def _owner(url: str) -> str | None:
    """An address or a bare machine name is often shared, so there the port counts too."""
    site = site_of(url)
    if site is None or ("." in site and site[-1].isalpha()):
        return site
    return f"{site}:{ada_url.URL(url).port}"


def _host(url: str) -> str:
    return str(ada_url.URL(url).hostname).rstrip(".")


def _named_host(name: str) -> str:
    bare = name.strip().removeprefix("*.").lstrip(".")
    url = bare if "://" in bare else f"http://{bare}"
    if site_of(url) is None or "," in _host(url) or "*" in _host(url):
        raise UsageError(f"{name!r} is not a domain; name each own domain apart, as example.org")
    return _host(url)
