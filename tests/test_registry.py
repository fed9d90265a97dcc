from importlib.metadata import distribution

import pytest
from spacy import registry

from spacy_eventdet.errors import EventDetError, require

ENTRY_POINTS = [
    point
    for point in distribution("spacy-eventdet").entry_points
    if point.name.startswith("spacy_eventdet.")
]


@pytest.mark.parametrize("point", ENTRY_POINTS, ids=lambda point: point.name)
def test_spacy_finds_every_registered_name(point):
    assert registry.get(point.group.split("_", 1)[1], point.name) is point.load()


def test_a_missing_extra_says_how_to_install_it():
    with pytest.raises(EventDetError, match=r'no_such_module.*pip install ".\[knowledge\]"'):
        require("no_such_module", extra="knowledge")
