"""The perception game."""

from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import BaseModel

from websim.search.game.findings import GameReport, Round
from websim.search.game.table import Turn
from websim.server.replies import Json
from websim.server.service import Served

router = APIRouter(prefix="/api/game", tags=["game"])

Player = Annotated[str, Path(min_length=8, max_length=64, description="A secret of your choice.")]


class Choice(BaseModel):
    option: str


@router.get("/players/{player}", response_model=Turn)
def game_turn(service: Served, player: Player) -> Json:
    """What the player sees now. Ask every few seconds, or the player counts as gone."""
    return Json(service.game.turn(player))


@router.post("/players/{player}/ready", response_model=Turn)
def game_ready(service: Served, player: Player, alone: bool = False) -> Json:
    """Ask for a round, or with `alone` stop waiting for a partner."""
    return Json(service.game.ready(player, alone))


@router.post("/players/{player}/choice", response_model=Turn)
def game_choose(service: Served, player: Player, choice: Choice) -> Json:
    """Choose the option that looks most like the turn's page."""
    return Json(service.game.choose(player, choice.option))


@router.get("/export", response_model=list[Round])
def game_export(service: Served, all_rounds: bool = False) -> Json:
    """The stored agreements, or all rounds."""
    return Json(service.index.game_export(all_rounds=all_rounds))


@router.get("/report", response_model=GameReport)
def game_report(service: Served) -> Json:
    """How often players agree, and how often websim predicts their choice."""
    return Json(service.index.game_report())
