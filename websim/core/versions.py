"""Which code made a page's derived data. Each kind of it has a version of its own."""

from dataclasses import astuple, dataclass
from typing import Self


@dataclass(frozen=True)
class Versions:
    """The defaults are those of store format 1. 0 stands for data that is absent."""

    classifier: str  # its digest
    text: int = 1
    look: int = 1
    kind: int = 0
    links: int = 0
    parts: int = 0
    meaning: int = 0  # a checksum of the encoder's record

    @classmethod
    def of(cls, model: str) -> Self:
        """The reverse of `model`."""
        numbers, _, classifier = model.partition("-")
        return cls(classifier, *map(int, numbers.split(".")))

    @property
    def of_scores(self) -> tuple[str, int, int]:
        """What two pages must share for their text and look to compare."""
        return self.classifier, self.text, self.look

    @property
    def model(self) -> str:
        """The name that a page and a manifest store, such as `2.2.1.1.0.0-0f3a9c1e`."""
        numbers = (1,) if self == Versions(self.classifier) else astuple(self)[1:]
        return f"{'.'.join(map(str, numbers))}-{self.classifier}"
