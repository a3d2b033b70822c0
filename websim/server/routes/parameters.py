"""The parameters that several routes share. They have the names of the Python API."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

DATE = "2024, 2024-03, 2024-03-31 or an ISO time."
Share = Annotated[float | None, Field(ge=0, le=1)]


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter must not pass for no filter

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value not in (None, [])}

    def key(self) -> str:
        return repr(self)


class UndatedFilters(Parameters):
    site: list[str] = []
    exclude_site: list[str] = []
    flag: list[str] = []
    exclude_flag: list[str] = []
    min_image_share: Share = None
    max_image_share: Share = None
    kind: list[str] = []
    language: list[str] = []
    url_prefix: list[str] = []
    where: list[str] = Field([], description="Labels, each as KEY=VALUE.")


class Filters(UndatedFilters):
    at: str | None = Field(None, description=DATE)
    since: str | None = Field(None, description=DATE)
    until: str | None = Field(None, description=DATE)
