"""The verdict on one suspect that was seen."""

from dataclasses import replace
from functools import partial

from websim.core.page import Page, is_screenshot
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store
from websim.search.clones.evidence import asked_fields, evidence
from websim.search.clones.likeness import SUSPICIOUS
from websim.search.clones.verdicts import Verdict
from websim.search.clones.watchlist import Watchlist
from websim.search.engine.query import Query
from websim.search.engine.scoring import compare


class Judge:
    def __init__(self, reader: Reader, store: Store, threshold: float) -> None:
        self._reader, self._threshold = reader, threshold
        self._watchlist = Watchlist(reader, store)

    def verdict(self, asked: str, final: str, page: Page, caption: str) -> Verdict:
        """`caption` names the suspect in the evidence."""
        if (finding := self._watchlist.likeliest(page, self._threshold)) is None:
            detail = "no protected page has what it takes to compare with it"
            return Verdict(asked, final, "failed", "no_originals", detail)
        original, signs = finding.original.page, finding.signs
        verdict = Verdict(
            url=asked,
            final_url=final,
            status="clean",
            reason="unlike",
            nearest=original.info.url,
            likeness=signs.likeness,
            vis_sim=signs.vis_sim if signs.has_look else None,
            picture_sim=signs.picture_sim if signs.has_look else None,
            fields=asked_fields(finding.suspect),
            picture=page.rendering.screenshot,
        )
        if not is_screenshot(page):
            queries = Query.of(page.derived), Query.of(original.derived)
            scores = compare(self._reader, *queries)
            verdict = replace(
                verdict,
                score=scores.score,
                text_sim=scores.sim("text"),
                vis_sim=scores.sim("vis") if signs.has_look else None,
                layout_distance=signs.layout_distance if signs.has_look else None,
            )
        if signs.likeness >= self._threshold:
            found = original.info
            verdict = replace(verdict, status="imitation", match=found.url, match_id=found.id)
        elif signs.likeness >= SUSPICIOUS * self._threshold:
            verdict = replace(verdict, status="suspicious")
        elif "cut" in page.info.flags:
            detail = "the page did not finish loading; what showed is like no protected page"
            return replace(verdict, status="failed", reason="cut", detail=detail)
        else:
            return verdict
        drawing = partial(evidence, verdict.status, caption, finding)
        return replace(verdict, reason=signs.reason, drawing=drawing)
