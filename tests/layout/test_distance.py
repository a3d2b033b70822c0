import numpy as np
import pytest

from benchmarks.layout_minimum import brute_force, small_pair
from websim.search.layout.distance import align
from websim.search.layout.grid import grid_cells
from websim.search.layout.schematic import MOST_BOXES, Schematic, Shape, schematic_of

WORDS = "The tide turns twice a day and the harbour empties, so the boats wait at the bar. "
OTHER_WORDS = "Bees leave their hive at dawn while keepers lift every frame to look for a queen. "
CELLS = [[f"{name} {row}" for name in ("Harbour", "Depth", "High water")] for row in range(5)]


def schematic(*boxes):
    """From (left, top, right, bottom), each of text."""
    return Schematic.of(np.array(boxes, float), np.zeros(len(boxes), np.intp), 1280, 1000)


def article(words=WORDS, direction="row"):
    return f"""<body style="margin:0;font:16px/1.5 sans-serif">
    <div style="background:#234;color:#fff;padding:24px">{words[:14]}</div>
    <div style="display:flex;flex-direction:{direction};gap:40px;padding:30px">
      <div style="width:220px;background:#eee;padding:16px">{f"<p>{words[:20]}" * 6}</div>
      <div style="flex:1"><h1>{words[:30]}</h1><svg width=500 height=200></svg>
      {f"<p>{words * 4}" * 4}</div></div>"""


@pytest.mark.parametrize("seed", range(40))
def test_small_layouts_come_within_5_percent_of_the_true_minimum(seed):
    a, b = small_pair(seed, most=5)
    least = brute_force(a, b)
    assert least - 1e-9 <= align(a, b).distance <= 1.05 * least + 1e-9


def test_the_distance_is_symmetric_bounded_and_0_to_itself():
    for seed in range(40):
        a, b = small_pair(seed, most=30)
        there, back = align(a, b), align(b, a)
        assert there.distance == back.distance
        assert 0 < there.distance <= 1
        assert sorted(there.pairs.tolist()) == sorted(back.pairs[:, ::-1].tolist())
        assert len(set(there.pairs[:, 0])) == len(set(there.pairs[:, 1])) == len(there.pairs)
        assert align(a, a).distance == 0


def test_the_grid_has_one_line_for_edges_that_nearly_meet():
    edges = np.array([[0, 0, 100, 50], [101, 1, 300, 50], [0, 80, 300, 90]], float)
    assert grid_cells(edges).tolist() == [[0, 0, 1, 1], [1, 0, 2, 1], [0, 2, 2, 3]]


def test_each_sort_of_edit_lands_in_its_own_part():
    row = [(0, 0, 200, 100), (220, 0, 420, 100), (440, 0, 640, 100)]
    dropped = align(schematic(*row), schematic(*row[:2])).parts
    assert (dropped.violations, dropped.transformations) == (0, 0)
    assert dropped.missed == pytest.approx(1 / 6)  # a third of one page's half

    moved = align(schematic(*row), schematic(*(np.array(row) + 30))).parts
    assert (moved.violations, moved.missed) == (0, 0)
    assert moved.transformations > 0

    out_of_line = align(schematic(*row), schematic(*row[:2], (440, 30, 640, 130))).parts
    assert out_of_line.violations > 0
    assert out_of_line.missed == 0


def test_a_group_that_moves_as_one_costs_less_than_one_that_scatters():
    column = np.array([(300, top, 600, top + 80) for top in (0, 100, 200, 300)])
    shift = np.array([40, 0, 40, 0])
    together = align(schematic(*column), schematic(*(column + shift)))
    scattered = align(schematic(*column), schematic(*(column + np.outer([1, -1, 1, -1], shift))))
    assert 2 * together.distance < scattered.distance


def test_a_page_with_no_boxes_is_as_far_as_can_be_from_one_with_some():
    empty = Schematic.of(np.zeros((0, 4)), np.zeros(0, np.intp), 1280, 1000)
    assert align(empty, empty).distance == 0
    assert align(empty, schematic((0, 0, 9, 9))).distance == 1


def _table(collapse):
    rows = "".join(
        f"<tr style='background:{'#def' if n % 2 else 'none'}'><td>{'<td>'.join(row)}"
        for n, row in enumerate(CELLS)
    )
    return f"""<style>table{{border-spacing:0;border-collapse:{collapse};table-layout:fixed;
    width:900px}}td{{box-sizing:border-box;height:50px;padding:10px;vertical-align:top;
    border:1px solid #888}}</style><table>{rows}</table>"""


def _divs(placing, by_column=False):
    places = [(row, column) for row in range(5) for column in range(3)]
    cells = "".join(
        f"<div style='background:{'#def' if row % 2 else 'none'};left:{8 + 300 * column}px;"
        f"top:{8 + 50 * row}px'>{CELLS[row][column]}</div>"
        for row, column in (sorted(places, key=lambda place: place[1]) if by_column else places)
    )
    return f"""<style>div{{box-sizing:border-box;width:300px;height:50px;padding:10px;{placing};
    border:1px solid #888}}</style><section style="width:900px">{cells}</section>"""


def test_tables_and_the_divs_that_look_like_them_are_twins(render_html):
    pages = [
        _table("separate"),
        _table("collapse"),
        _divs("float:left"),
        _divs("display:inline-block;vertical-align:top"),
        _divs("position:absolute", by_column=True),
    ]
    table, *twins = (schematic_of(render_html(f"<!doctype html>{page}").model) for page in pages)
    assert np.bincount(table.shape).tolist() == [15, 0, 0, 2, 6]  # 4 more lines edge the stripes
    assert max(align(table, twin).distance for twin in twins) <= 0.02


def test_a_reworded_page_is_closer_than_a_mirrored_one(render_html):
    page, reworded, mirrored = (
        schematic_of(render_html(html).model)
        for html in (article(), article(OTHER_WORDS), article(direction="row-reverse"))
    )
    assert {Shape.TEXT, Shape.IMAGE, Shape.PANEL} == set(page.shape)
    assert align(page, reworded).distance < 0.1
    assert align(page, mirrored).distance > 0.3


def test_a_page_of_50_000_boxes_is_cut_to_the_cap(render_html):
    style = "<style>b{float:left;width:4px;height:9px;margin:1px;background:#c33}</style>"
    tiles = "<p style='float:left;margin:12px;width:120px'>Tile</p>" * 200
    model = render_html(f"{style}{tiles}<hr style='clear:both'>{'<b></b>' * 50_000}").model
    crowded = schematic_of(model)
    assert len(model.boxes) > 50_000
    assert len(crowded) == MOST_BOXES
    assert align(crowded, crowded).distance == 0
    assert align(crowded, schematic((0, 0, 1280, 900))).distance > 0.9
