"""The steps from a Doc to words and phrases with parts of speech, ready to be judged."""

from typing import NamedTuple

from spacy.parts_of_speech import IDS
from spacy.tokens import Doc

from .archive import Arrays
from .classifier import Classifier, Keys
from .lexicon import Lexicon
from .phrases import PhraseFinder, Unit
from .senses import SenseChooser
from .tagger import Tag, Tagger
from .words import Form, Morphology, Word, feature_table, has_telling_case

TAG_OF_POS = {int(IDS[tag.name]): tag for tag in Tag if tag != Tag.OTHER}
WORDNET_POS = {Tag.NOUN: "n", Tag.VERB: "v", Tag.ADJ: "a"}


class Analysis(NamedTuple):
    words: list[Word]
    forms: list[Form]
    table: Keys  # (words, COLUMNS)
    tags: list[int]
    units: list[Unit]


class Analyzer:
    """The lexicon and the three classifiers, which are untrained until `load`."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.morphology = Morphology(lexicon)
        self.tagger = Tagger()
        self.phrases = PhraseFinder(lexicon)
        self.senses = SenseChooser(lexicon)

    @property
    def classifiers(self) -> list[Classifier]:
        return [self.tagger.classifier, self.phrases.classifier, self.senses.classifier]

    def load(self, arrays: Arrays) -> "Analyzer":
        for classifier in self.classifiers:
            classifier.load(arrays)
        return self

    def __call__(self, words: list[Word], doc: Doc | None = None) -> Analysis:
        """Parts of speech come from `doc` wherever it has credible ones."""
        forms = [self.morphology.analyze(word.text) for word in words]
        table = feature_table(forms)
        tags = self.tagger(table)
        if doc is not None:
            for i, word in enumerate(words):
                if word.end - word.start == 1 and (pos := doc[word.start].pos):
                    tag = TAG_OF_POS.get(pos, Tag.OTHER)
                    if tag != tags[i] and _is_credible(tag, forms[i], words, i):
                        tags[i] = tag
        return Analysis(words, forms, table, tags, self.phrases(forms, tags, table))


def _is_credible(tag: Tag, form: Form, words: list[Word], i: int) -> bool:
    if tag == Tag.PROPN:
        # Taggers take most words of a headline for names.
        return has_telling_case(words, i)
    return not form.parts_of_speech or WORDNET_POS.get(tag, "") in form.parts_of_speech
