"""Read nltk's SemCor as words, with the answers for each classifier."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from .lexicon import Lexicon
from .tagger import Tag

HELD_OUT_EVERY = 10
TAGS = {"NNP": Tag.PROPN, "NN": Tag.NOUN, "VB": Tag.VERB, "MD": Tag.AUX, "JJ": Tag.ADJ}
AUXILIARIES = frozenset(["be", "have", "do"])
QUOTES = {"``": '"', "''": '"'}


class SemcorText(NamedTuple):
    words: list[str]
    tags: list[Tag | None]  # None inside a phrase, where SemCor gives no tag
    phrases: set[tuple[int, int]]  # start and end in words
    senses: dict[tuple[int, int], int]
    sentence_starts: list[int]


def read_semcor(semcor: Any, lexicon: Lexicon, *, held_out: bool) -> Iterator[SemcorText]:
    """Every tenth file is held out from training."""
    for number, name in enumerate(sorted(semcor.fileids())):
        if (number % HELD_OUT_EVERY == 0) == held_out:
            yield read_document(semcor.xml(name), lexicon)


def read_document(root: Element, lexicon: Lexicon) -> SemcorText:
    document = SemcorText([], [], set(), {}, [])
    for sentence in root.iter("s"):
        document.sentence_starts.append(len(document.words))
        for element in sentence:
            text = element.text or ""
            words = [QUOTES.get(word, word) for word in text.split("_") if word]
            if not words:
                continue
            extent = len(document.words), len(document.words) + len(words)
            document.words.extend(words)
            tag = _tag(element, lexicon)
            document.tags.extend(_spread(tag, words))
            if len(words) > 1:
                document.phrases.add(extent)
            if (synset := _synset(element, lexicon)) is not None:
                document.senses[extent] = synset
    return document


def _tag(element: Element, lexicon: Lexicon) -> Tag:
    pos = element.get("pos", "")
    tag = TAGS.get(pos[:3]) or TAGS.get(pos[:2], Tag.OTHER)
    if tag == Tag.VERB:
        text = (element.text or "").lower()
        lemmas = {lexicon.lemma(entry) for entry in lexicon.lemmatize(text, "v")}
        # Auxiliaries are the uses that have no sense.
        unsensed = "lemma" not in element.attrib and (lemmas & AUXILIARIES or text[0] == "'")
        if unsensed or element.get("lemma") == "be":
            return Tag.AUX
    return tag


def _spread(tag: Tag, words: list[str]) -> list[Tag | None]:
    """The tags of a phrase's words, as far as they follow from the phrase's."""
    if len(words) == 1:
        return [tag]
    rest: list[Tag | None] = [None] * (len(words) - 1)
    if tag == Tag.PROPN:
        return [tag if word[0].isupper() else None for word in words]
    if tag == Tag.VERB:
        return [tag, *rest]
    return [*rest, tag if tag == Tag.NOUN else None]


def _synset(element: Element, lexicon: Lexicon) -> int | None:
    pos = {"1": "n", "2": "v"}.get(element.get("lexsn", "")[:1])
    if pos is None or "pn" in element.attrib:
        return None
    number = element.get("wnsn", "").split(";")[0]
    return lexicon.find_synset(f"{element.get('lemma')}.{pos}.{number}")
