"""Named events, which WordNet mostly lacks: "Boxer Uprising", "Siege of Lyon", "Typhoon Haiyan"."""

from .analysis import Analysis
from .phrases import NOMINAL, Unit
from .tagger import Tag
from .words import has_telling_case

MOST_WORDS = 6  # on either side of the head


def name_extent(analysis: Analysis, noun: Unit) -> tuple[int, int] | None:
    """The start and end word of the longer name that the noun heads, if it heads one."""
    words, tags = analysis.words, analysis.tags

    def in_name(i: int) -> bool:
        return 0 <= i < len(words) and tags[i] == Tag.PROPN and words[i].text[0].isupper()

    if not in_name(noun.head) or not has_telling_case(words, noun.head):
        return None
    start, end = noun.start, noun.end
    while in_name(start - 1) and noun.start - start < MOST_WORDS:
        start -= 1
    if in_name(end):
        is_numeral = not words[end].text.strip("IVX")
        # A word that WordNet knows would be the head instead: "Fire Brigade".
        is_given_name = start == noun.start and not analysis.forms[end].parts_of_speech
        end += is_numeral or is_given_name
    elif in_name(end + 1) and words[end].text == "of":
        end += 2
        while in_name(end) and end - noun.end < MOST_WORDS:
            end += 1
    if end < len(words) and tags[end] in NOMINAL:
        return None
    return None if (start, end) == (noun.start, noun.end) else (start, end)
