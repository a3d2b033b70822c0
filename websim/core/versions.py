"""Which code made a page's derived data. Each kind of it has a version of its own."""

from dataclasses import astuple, dataclass
from typing import Self


@dataclass(frozen=True)
class Versions:
    """0 stands for data that is absent."""

    classifier: str  # its digest
    text: int
    look: int
    kind: int
    links: int
    parts: int
    meaning: int  # a checksum of the encoder's record

    @classmethod
    def of(cls, model: str) -> Self:
        """The reverse of `model`."""
        numbers, _, classifier = model.partition("-")
        return cls(classifier, *map(int, numbers.split(".")))

    @property
    def model(self) -> str:
        """The name that a page and a manifest store, such as `2.3.1.1.0.0-0f3a9c1e`."""
        return f"{'.'.join(map(str, astuple(self)[1:]))}-{self.classifier}"
