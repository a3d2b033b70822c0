"""The parameters that several routes share. They have the names of the Python API."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field, create_model

from websim.core.filters import Filter, FilterArguments, UndatedFilterArguments, declared

DATE = "2024, 2024-03, 2024-03-31 or an ISO time."
_FORMS = {"DATE": DATE, "KEY=VALUE": "Each as KEY=VALUE."}  # by metavar
Offset = Annotated[int, Query(ge=0, description="How many rows to pass over.")]
FileUrl = Annotated[
    str | None, Field(exclude=True, description="The page's URL, if the file is plain HTML.")
]
Share = Annotated[float | None, Field(ge=0, le=1)]


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter must not pass for no filter

    def given(self) -> dict[str, Any]:
        """As keyword arguments. What was not set is left to the Python API's defaults."""
        return self.model_dump(exclude_defaults=True)


Model = TypeVar("Model", bound=Parameters)


def with_filters(arguments: Any = FilterArguments) -> Callable[[type[Model]], type[Model]]:
    """Gives a model a field for each filter that `arguments` declares."""
    fields: dict[str, Any] = {name: _field(each) for name, each in declared(arguments).items()}
    return lambda model: create_model(model.__name__, __base__=model, **fields)


def _field(declaration: Filter) -> tuple[Any, Any]:
    description = f"{declaration.help} {_FORMS.get(declaration.metavar, '')}".rstrip()
    if declaration.repeatable:
        return list[str], Field([], description=description)
    hint = Share if declaration.metavar == "0..1" else declaration.type | None
    return hint, Field(None, description=description)


Site = Annotated[
    str | None,
    Field(pattern=r"^[^~\x00][^\x00]*$", description="A source or URL prefix that is indexed."),
]


@with_filters(UndatedFilterArguments)
class TwoSides(Parameters):
    start: str | None = Field(None, alias="from", description=DATE)
    from_: str | None = Field(None, description="The same as `from`, as Python spells it.")
    to: str | None = Field(None, description=DATE)
    old: Site = None
    new: Site = None

    def given(self) -> dict[str, Any]:
        given = super().given()
        given["from_"] = given.pop("start", self.from_)
        return given
