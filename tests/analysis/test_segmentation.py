import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from websim.core.tree import Tree


def test_lines_of_a_paragraph_join_and_paragraphs_stay_apart(analysed):
    blocks = analysed(
        "<p style='width:120px'>One paragraph that <b>wraps</b> over lines</p><p>Another</p>"
        "<div><b>A bold line</b><br>then text<br>that goes on<br><br>After a blank line</div>"
    ).blocks
    assert blocks.text == [
        "One paragraph that wraps over lines",
        "Another",
        "A bold line",
        "then text\nthat goes on",
        "After a blank line",
    ]


def test_adjoining_menu_items_are_one_block(analysed):
    items = "".join(f"<li><a href=/{n}>{n}</a>" for n in ("Home", "Shop", "Help"))
    blocks = analysed(f"<ul>{items}</ul><p>{'Plain words. ' * 9}</p>").blocks
    assert blocks.text[0] == "Home\nShop\nHelp"


def test_a_background_makes_an_area_and_delimits_its_neighbours(analysed):
    blocks = analysed(
        "<p>Above one</p><p>Above two</p>"
        "<div style='background:#cde'><p>Inside one</p><p>Inside two</p></div><p>Below</p>"
    ).blocks
    above, also_above, inside, also_inside, below = blocks.area.tolist()
    assert (above, inside, below) == (also_above, also_inside, 0)
    assert len({above, inside, below}) == 3
    assert blocks.area_parent[[above, inside]].tolist() == [0, 0]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(0, 3), max_size=30))
def test_tree_walks_agree_with_plain_recursion(climbs):
    parent, path = [-1], [0]
    for climb in climbs:
        path = path[: max(len(path) - climb, 1)]
        parent.append(path[-1])
        path.append(len(parent) - 1)

    def line(node):
        return [] if node < 0 else [node, *line(parent[node])]

    tree, nodes = Tree(np.array(parent)), range(len(parent))
    assert tree.depth.tolist() == [len(line(node)) - 1 for node in nodes]
    assert tree.totals(np.array(nodes)).tolist() == [
        sum(other for other in nodes if node in line(other)) for node in nodes
    ]
    assert tree.common(np.array(nodes), np.array(nodes[::-1])).tolist() == [
        next(up for up in line(a) if up in line(b)) for a, b in zip(nodes, nodes[::-1], strict=True)
    ]
