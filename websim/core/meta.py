"""The labels that a user gives to pages. A key counts in any letter case, a value as it is."""

from collections.abc import Iterable, Iterator, Mapping

from websim.core.errors import UsageError

Meta = tuple[tuple[str, str], ...]  # keys and values, by key
# As a caller gives them: a mapping, whose values may be lists, or texts such as "crawl=2024".
GivenMeta = Mapping[str, object] | Iterable[str] | str


def pairs_of(given: GivenMeta | None) -> Iterator[tuple[str, str]]:
    if isinstance(given, Mapping):
        for key, value in given.items():
            values = value if isinstance(value, list | tuple | set | frozenset) else [value]
            yield from (_pair(str(key), "" if each is None else str(each)) for each in values)
        return
    for text in [given] if isinstance(given, str) else given or ():
        key, sign, value = str(text).partition("=")
        if not sign:
            raise UsageError(f"{text!r} is no label; write KEY=VALUE, such as collection=news")
        yield _pair(key, value)


def meta_of(given: GivenMeta | None) -> Meta:
    """One value for each key. An empty one stands for taking that label away."""
    values: dict[str, str] = {}
    for key, value in pairs_of(given):
        if values.setdefault(key, value) != value:
            raise UsageError(f"the label {key!r} is both {values[key]!r} and {value!r}; give one")
    return tuple(sorted(values.items()))


def relabelled(meta: Meta, changes: Meta) -> Meta:
    values = dict(meta) | {key.casefold(): value for key, value in changes}
    return tuple(sorted((key, value) for key, value in values.items() if value))


def _pair(key: str, value: str) -> tuple[str, str]:
    if not key.strip():
        raise UsageError(f"the label '={value}' has no key; write KEY=VALUE")
    return key.strip().casefold(), value.strip()
