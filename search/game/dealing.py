"""Choosing a round's six pages from what has been learnt so far."""

import random
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from websim.core.errors import UsageError
from websim.core.filters import Filters
from websim.core.page import PageInfo
from websim.indexer.store.reader import Reader
from websim.indexer.vectors.traits import visual_vectors
from websim.search.engine.filtering import sample
from websim.search.engine.query import Options
from websim.search.engine.search import search
from websim.search.game.moves import OPTIONS, Deal, Moves

# The paper plays with pages whose look lies in their boxes, not in their pictures.
_WELL_DRAWN = Filters(exclude_flag=("unstyled", "screenshot"), max_image_share=0.5).rendered()
# The rounds tune the weights of all traits, and those of a screenshot are partly guessed.
_RENDERED = Filters(exclude_flag=("screenshot",)).rendered()
_NEIGHBOURS = 20  # options come from these, so that the choice is neither plain nor a toss-up
_FROM_PLAYERS = 2
_REVISITS = 0.25  # the share of rounds that start from a page that players have agreed on


def deal(reader: Reader, moves: Moves, rng: random.Random, met: Sequence[Deal]) -> Deal:
    """Options in order of preference: what players linked, look-alikes, then any page.

    The pages of the rounds that were `met`, oldest first, come again only for lack of others.
    """
    seen = {id_ for each in met for id_ in each.urls}
    asked_about = {each.page: age for age, each in enumerate(met)}
    count = len(seen) + OPTIONS + 1
    filters = _WELL_DRAWN
    drawn = sample(reader, filters, count, rng.getrandbits(32))
    if len(drawn) <= OPTIONS:
        filters = _RENDERED
        drawn = sample(reader, filters, count, rng.getrandbits(32))
    if len(drawn) <= OPTIONS:
        raise UsageError(
            f"a round needs {OPTIONS + 1} pages and the index has {len(drawn)} that are "
            "rendered and no screenshots; add more"
        )
    links = _links(moves)
    page = min(drawn, key=lambda info: (asked_about.get(info.id, -1), info.id in seen))
    if (agreed_on := sorted(links.keys() - seen)) and rng.random() < _REVISITS:
        page = reader.find(rng.choice(agreed_on)) or page

    # Collaborative filtering: pages that players found like a page that they found like this one.
    near = links.get(page.id, set())
    second_hand = sorted({far for other in near for far in links[other]} - near - {page.id} - seen)
    suggested = map(reader.find, rng.sample(second_hand, min(len(second_hand), _FROM_PLAYERS)))
    candidates = [*filter(None, suggested), *_look_alikes(reader, page, filters, rng), *drawn]
    candidates.sort(key=lambda info: info.id in seen)
    options = list({c.url: c for c in candidates if c.url != page.url}.values())[:OPTIONS]

    six = [page, *options]
    looks = np.stack([reader.derived(info.id).look for info in six])
    vectors = visual_vectors(looks, reader.settings.scoring.look_weights)
    predicted = options[int(np.argmax(vectors[1:] @ vectors[0]))]
    urls = {info.id: info.url for info in six}
    return Deal(page.id, [option.id for option in options], predicted.id, urls)


def _links(moves: Moves) -> dict[str, set[str]]:
    links = defaultdict(set)
    for pick in moves.agreed():
        links[pick.deal.page].add(pick.choice)
        links[pick.choice].add(pick.deal.page)
    return links


def _look_alikes(
    reader: Reader, page: PageInfo, filters: Filters, rng: random.Random
) -> list[PageInfo]:
    """One for each site. The page's own site comes last: sharing a template teaches nothing."""
    by_look = reader.settings.scoring.by(vis=1.0)
    options = Options(_NEIGHBOURS, by_look, filters, per_site=1)
    found = [reader.get(match.info.id) for match in search(reader, page.id, options).hits]
    others = [info for info in found if info.site != page.site]
    own = [info for info in found if info.site == page.site]
    return [*others[:1], *rng.sample(others[1:], len(others[1:])), *own]
