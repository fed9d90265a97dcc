from xml.etree.ElementTree import fromstring

import numpy
import pytest

from spacy_eventdet import EventDetError
from spacy_eventdet.knowledge.analysis import Analyzer
from spacy_eventdet.knowledge.archive import pack
from spacy_eventdet.knowledge.build import open_corpus
from spacy_eventdet.knowledge.classifier import Templates
from spacy_eventdet.knowledge.semcor import read_document
from spacy_eventdet.knowledge.store import Knowledge
from spacy_eventdet.knowledge.tagger import Tag
from spacy_eventdet.knowledge.train import VERDICT_WEIGHT, Batch, analyze, get_d_logits, train

SEMCOR = """<context>
<s><wf pos="DT">The</wf><wf pos="NN" lemma="building" wnsn="2" lexsn="1:04:00::">building</wf>
<wf pos="VBD">has</wf><wf pos="VB" lemma="take_place" wnsn="1" lexsn="2:30:00::">taken_place</wf>
<punc>.</punc></s>
<s><wf pos="JJ">Tall</wf><wf pos="NN" lemma="building" wnsn="1" lexsn="1:06:00::">buildings</wf>
<wf pos="VB" lemma="sway" wnsn="0" lexsn="2:38:00::">sway</wf></s>
</context>"""


@pytest.fixture(scope="module")
def lexicon():
    return Knowledge().analyzer.lexicon


@pytest.fixture(scope="module")
def document(lexicon):
    return read_document(fromstring(SEMCOR), lexicon)


def test_read_semcor(lexicon, document):
    assert document.words[:5] == ["The", "building", "has", "taken", "place"]
    assert document.tags[:5] == [Tag.OTHER, Tag.NOUN, Tag.AUX, Tag.VERB, None]
    assert document.phrases == {(3, 5)}
    names = {extent: lexicon.synset_name(synset) for extent, synset in document.senses.items()}
    assert names == {(1, 2): "construction.n.01", (3, 5): "happen.v.01", (7, 8): "building.n.01"}


def test_training_is_seeded_and_its_saved_weights_tell_senses_apart(lexicon, document):
    runs = []
    for _ in range(2):
        analyzer = Analyzer(lexicon)
        train(analyzer, [document] * 20)
        runs.append({k: v for own in analyzer.classifiers for k, v in own.to_arrays().items()})
    assert pack(runs[0]) == pack(runs[1])
    loaded = Analyzer(lexicon).load(runs[0])
    analysis = analyze(loaded, document)
    assert [(unit.start, unit.end) for unit in analysis.units][3] == (3, 5)
    act, house = loaded.senses(analysis.units, analysis.table, [1, 6])
    assert act.event_score > 0.5 > house.event_score


def test_gradient_matches_finite_differences():
    same_verdict = numpy.array([True, False, True, False, True])
    batch = Batch(None, numpy.array([3, 2]), numpy.array([2, 1]), same_verdict=same_verdict)

    def loss(logits):
        total = 0
        for rows, answer in ((slice(0, 3), 2), (slice(3, 5), 1)):
            p = numpy.exp(logits[rows]) / numpy.exp(logits[rows]).sum()
            total -= numpy.log(p[answer]) + VERDICT_WEIGHT * numpy.log(p[same_verdict[rows]].sum())
        return total

    logits = numpy.array([0.3, -1.0, 0.5, 2.0, 0.1])
    expected = [(loss(logits + step) - loss(logits - step)) / 2e-5 for step in numpy.eye(5) * 1e-5]
    numpy.testing.assert_allclose(get_d_logits(logits, batch), expected, atol=1e-6)


def test_templates_share_keys_only_within_a_bag():
    table = numpy.array([[7], [1], [7]], dtype=numpy.uint64)
    [keys] = Templates(["word"], ["word[-1|1]", "word[-1]", "word[1]"])(table, [1])
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3


def test_build_says_how_to_get_a_corpus(tmp_path):
    pytest.importorskip("nltk")
    with pytest.raises(EventDetError, match=r"nltk\.downloader .* semcor"):
        open_corpus(tmp_path, "semcor")
