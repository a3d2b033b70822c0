"""The verdict on one suspect that was seen."""

from dataclasses import replace
from functools import partial

from websim.core.page import Page, is_screenshot, is_wordless
from websim.indexer.pixels import ocr
from websim.indexer.pixels.screens import WIDEST_PHONE
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store
from websim.search.clones.evidence import asked_fields, evidence
from websim.search.clones.likeness import SUSPICIOUS, THRESHOLD
from websim.search.clones.verdicts import Verdict
from websim.search.clones.watchlist import Watchlist
from websim.search.engine.query import Query
from websim.search.engine.scoring import compare

_UNREAD = "its words were not read; that needs the extra `ocr`"


class Judge:
    def __init__(self, reader: Reader, store: Store, threshold: float) -> None:
        self._reader, self._threshold = reader, threshold
        self._watchlist = Watchlist(reader, store)

    def verdict(self, asked: str, final: str, page: Page, caption: str) -> Verdict:
        """`caption` names the suspect in the evidence."""
        if (finding := self._watchlist.likeliest(page, self._threshold)) is None:
            detail = "no protected page has what it takes to compare with it"
            return Verdict(asked, final, "failed", "no_originals", detail)
        suspect, original, signs = finding.suspect, finding.original.page, finding.signs
        scores = compare(self._reader, Query.of(suspect.page.derived), Query.of(original.derived))
        is_theme = signs.identity == "own_name" and signs.resemblance >= THRESHOLD
        has_text = signs.has_words
        verdict = Verdict(
            url=asked,
            final_url=final,
            status="clean",
            reason="same_theme" if is_theme else "unlike",
            detail=_UNREAD if is_wordless(page) and not ocr.is_installed() else "",
            nearest=original.info.url,
            likeness=signs.likeness,
            score=scores.score if has_text else None,
            text_sim=scores.sim("text") if has_text else None,
            vis_sim=scores.sim("vis") if signs.cues else None,
            layout_distance=signs.layout_distance,
            picture_sim=signs.cues and signs.cues.picture,
            fields=asked_fields(suspect.shown),
            picture=page.rendering.screenshot,
        )
        lacking = self._watchlist.gallery.without_phone
        if signs.likeness >= self._threshold:
            found = original.info
            verdict = replace(verdict, status="imitation", match=found.url, match_id=found.id)
        elif signs.likeness >= SUSPICIOUS * self._threshold:
            verdict = replace(verdict, status="suspicious")
        elif "cut" in page.info.flags:
            detail = "the page did not finish loading; what showed is like no protected page"
            return replace(verdict, status="failed", reason="cut", detail=detail)
        elif lacking and is_screenshot(page) and suspect.shown.window[0] <= WIDEST_PHONE:
            detail = (
                f"it is from a phone, and that layout is unknown for {lacking:,} of the protected "
                "pages; index them again with --phone"
            )
            return replace(verdict, status="failed", reason="no_phone_layout", detail=detail)
        else:
            return verdict
        drawing = partial(evidence, verdict.status, caption, finding)
        reason = "same_backdrop" if suspect.stretch else signs.reason
        return replace(verdict, reason=reason, drawing=drawing)
