import gc

import pytest

from websim.indexer.rendering.renderer import Renderer


@pytest.mark.parametrize(("before", "during"), [(700, 20_000), (50_000, 50_000), (0, 0)])
def test_a_renderer_puts_the_collectors_threshold_back(before, during):
    usual = gc.get_threshold()
    gc.set_threshold(before)
    try:
        with Renderer() as renderer:
            renderer.start()
            assert gc.get_threshold()[0] == during
        assert gc.get_threshold() == (before, *usual[1:])
    finally:
        gc.set_threshold(*usual)
