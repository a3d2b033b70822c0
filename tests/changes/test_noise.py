"""A phrase is noise only where it says nothing but a page's age or its visitors' count."""

import pytest

from tests.changes.pages import MARCH
from websim.search.changes.noise import noise_in


@pytest.mark.parametrize(
    "line",
    [
        "Views: 1,234",
        "1,204 views 12 likes",
        "This page has been viewed 1,204 times",
        "Diese Seite wurde 1.482-mal aufgerufen",
        "We have 12 guests and no members online",
        "Dernière mise à jour le 3 mars 2025",
        "最終更新日：2025年3月3日",
        "Generated on Mon Mar 3 2025 04:10:11",
        "Cloudflare Ray ID: 8f3a2b1c9d0e4f56",
        "Lundi 10 mars 2025 à 10:02",
    ],
)
def test_noise(line):
    assert noise_in(f"{line}\n", MARCH) == [(0, len(line))]


@pytest.mark.parametrize(
    "line",
    [
        "The video had 1,234 views",
        "2 sea views",
        "Apply online by 12 May",
        "Visitors: 12,345",
        "Session: 2024-2025",
        "The wall fell (300 years ago)",
        "Updated 3 May 2025",  # not yet
        "10 March 2025, 19:30",  # tonight
        "Open 9:00 - 17:00",
    ],
)
def test_statements(line):
    assert noise_in(f"{line}\n", MARCH) == []
