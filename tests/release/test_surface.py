import json
from pathlib import Path

import pytest

from release.surface import EXTRA_MODULES, PARTS, breaks, describe

PINS = sorted((Path(__file__).parents[1] / "samples" / "release").glob("surface_*.json"))


@pytest.mark.parametrize("part", PARTS)
def test_nothing_that_was_released_has_gone_or_changed(part):
    if part in EXTRA_MODULES:
        pytest.importorskip(EXTRA_MODULES[part])
    today = PARTS[part]()
    assert PINS
    for file in PINS:
        assert breaks(json.loads(file.read_text())[part], today, file.name) == []


@pytest.mark.parametrize(
    ("later", "is_break"),
    [
        (lambda a, b=1, c=2, *, d=3: 0, False),
        (lambda a, b=2: 0, True),
        (lambda a, c=1: 0, True),
        (lambda a, c=2, b=1: 0, True),
        (lambda a, *, b=1: 0, True),
        (lambda a, b=1, *, c: 0, True),
        (lambda a, b: 0, True),
    ],
)
def test_only_optional_parameters_may_be_added(later, is_break):
    assert bool(breaks(describe(lambda a, b=1: 0), describe(later))) == is_break
