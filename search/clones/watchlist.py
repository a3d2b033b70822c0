"""Finds a suspect's candidates among the protected pages, and gives the verdict on it."""

from dataclasses import replace
from functools import partial

from websim.core.filters import Filters
from websim.core.page import Page, is_screenshot, is_wordless
from websim.indexer.pixels import ocr
from websim.indexer.pixels.screens import WIDEST_PHONE
from websim.indexer.store.reader import Reader
from websim.indexer.store.store import Store
from websim.search.clones.evidence import asked_fields, evidence
from websim.search.clones.gallery import Gallery
from websim.search.clones.likeness import SUSPICIOUS, THRESHOLD
from websim.search.clones.profiles import Suspect
from websim.search.clones.readings import readings
from websim.search.clones.signs import Finding, signs_of
from websim.search.clones.verdicts import Verdict
from websim.search.engine.query import Options, Query
from websim.search.engine.scoring import compare
from websim.search.engine.search import search

# The powers of each search, and how many candidates it gives. Only the look may be left of a clone.
_SEARCHES = (({"text": 1.0, "vis": 1.0}, 3), ({"vis": 1.0}, 3))
_BY_PICTURE, _BY_PICTURE_IF_PICTURED, _BY_LOGO, _BY_NAME, _BY_WORDS = 2, 6, 3, 2, 3
_EXPLAINED = 0.75  # a page that is so alike as it stands shares a theme, and hides no picture
_NARROW = 800  # pixels; such a window may show a phone's layout
_UNREAD = "its words were not read; that needs the extra `ocr`"


class Watchlist:
    """The pages that an index holds now, as originals."""

    def __init__(self, reader: Reader, store: Store, threshold: float = THRESHOLD) -> None:
        self._reader, self._gallery = reader, Gallery.shared(reader, store)
        self._threshold, self._suspicious = threshold, SUSPICIOUS * threshold

    def verdict(self, asked: str, final: str, page: Page, caption: str) -> Verdict:
        """`caption` names the suspect in the evidence."""
        if (finding := self.likeliest(page)) is None:
            detail = "no protected page has what it takes to compare with it"
            return Verdict(asked, final, "failed", "no_originals", detail)
        suspect, original, signs = finding.suspect, finding.original.page, finding.signs
        scores = compare(self._reader, Query.of(suspect.page.derived), Query.of(original.derived))
        is_theme = signs.identity == "own_name" and signs.resemblance >= THRESHOLD
        info = original.info
        verdict = Verdict(
            url=asked,
            final_url=final,
            status="clean",
            reason="same_theme" if is_theme else "unlike",
            detail=_UNREAD if is_wordless(page) and not ocr.is_installed() else "",
            nearest=info.url,
            likeness=signs.likeness,
            score=scores.score if signs.has_words else None,
            text_sim=scores.sim("text") if signs.has_words else None,
            vis_sim=scores.sim("vis") if signs.cues else None,
            layout_distance=signs.layout_distance,
            picture_sim=signs.cues and signs.cues.picture,
            fields=asked_fields(suspect.shown),
            picture=page.rendering.screenshot,
        )
        lacking = self._gallery.without_phone
        if signs.likeness >= self._threshold:
            verdict = replace(verdict, status="imitation", match=info.url, match_id=info.id)
        elif signs.likeness >= self._suspicious:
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
        reason = "same_backdrop" if suspect.is_backdrop else signs.reason
        return replace(verdict, reason=reason, drawing=drawing)

    def likeliest(self, page: Page) -> Finding | None:
        """The protected page most like the suspect; below the threshold, one of the most."""
        suspect = Suspect(page, self._gallery.statistics)
        best = self._best_candidate(suspect)
        if best is None or best.signs.likeness >= self._threshold:
            return best
        for reading in readings(suspect) if best.signs.resemblance < _EXPLAINED else ():
            found = self._best_candidate(reading) or best
            if found.signs.likeness >= self._threshold:
                return found
            if found.signs.likeness >= self._suspicious > best.signs.likeness:
                best = found
        return best

    def _best_candidate(self, suspect: Suspect) -> Finding | None:
        def rank(finding: Finding) -> tuple[bool, bool, float]:
            return finding.signs.rank(self._threshold)

        best = None
        # A candidate is aligned only if it could win with an equal layout.
        for bound in sorted(self.candidates(suspect), key=rank, reverse=True):
            could_count = bound.signs.cues or bound.signs.likeness >= self._suspicious
            if best is None or (could_count and rank(bound) > rank(best)):
                best = max(best, bound.aligned(), key=rank) if best else bound.aligned()
        return best

    def candidates(self, suspect: Suspect) -> list[Finding]:
        """With a layout distance of 0, where there is one."""
        ids = dict.fromkeys(self._ids(suspect))
        originals = [self._gallery.profile(self._reader, page_id) for page_id in ids]
        if suspect.model.width < _NARROW:
            originals += [phone for each in originals if (phone := each.on_phone)]
        return [
            Finding(suspect, original, signs_of(suspect, original))
            for original in originals
            if original.page.info.is_rendered or not is_wordless(suspect.page)
        ]

    def _ids(self, suspect: Suspect) -> list[str]:
        gallery, settings = self._gallery, self._reader.settings
        window = settings.render.width, settings.render.height
        count = _BY_PICTURE_IF_PICTURED if suspect.may_be_a_picture else _BY_PICTURE
        ids = gallery.nearest(suspect.picture, count)
        for view in suspect.views(window):
            ids += gallery.nearest(view.picture, 1)
        by = settings.scoring.by
        searches = [Options(count, by(**powers)) for powers, count in _SEARCHES]
        if gallery.unrendered:
            searches.append(Options(_BY_WORDS, by(text=1.0), filters=Filters(flag=("unrendered",))))
        for options in searches:
            hits = search(self._reader, Query.of(suspect.page.derived), options).hits
            ids += [hit.info.id for hit in hits]
        ids += gallery.with_logo(suspect.own_marks, _BY_LOGO)
        return ids + gallery.named_by(suspect.names, _BY_NAME)
