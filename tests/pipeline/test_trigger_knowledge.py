import io
import pickle
import subprocess
import sys
from itertools import pairwise

import numpy
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin, Span

from spacy_eventdet import EventDetError
from spacy_eventdet.data.codec import KNOWLEDGE_KEY
from spacy_eventdet.knowledge.archive import FILE_NAME, FORMAT_VERSION, pack
from spacy_eventdet.pipeline.trigger_knowledge import TriggerKnowledge

TEXT = "Troops attacked the town."


def make(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("trigger_knowledge", config=config)
    return nlp


def marks(doc):
    return [span.text for span in doc.spans[KNOWLEDGE_KEY]]


def senses(doc):
    return [(span.text, span.kb_id_) for span in doc.spans[KNOWLEDGE_KEY]]


@pytest.fixture(scope="module")
def nlp():
    return make()


def test_marks_senses_and_leaves_the_text(nlp):
    doc = nlp(TEXT)
    assert senses(doc) == [("attacked", "attack.v.01")]
    assert doc._.marked_text == "Troops B-TRI attacked E-TRI the town."
    assert doc.text == TEXT


def test_marked_text_of_an_unmarked_doc(nlp):
    assert nlp.make_doc(TEXT)._.marked_text == TEXT


def test_needs_no_nltk_and_the_factory_reads_no_data():
    script = """
import sys
sys.modules["nltk"] = None
import spacy, spacy_eventdet.pipeline.trigger_knowledge
opened = []
sys.addaudithook(lambda event, args: event == "open" and opened.append(str(args[0])))
nlp = spacy.blank("en")
nlp.add_pipe("trigger_knowledge")
print(any(path.endswith(".npz") for path in opened), nlp("He died.")._.marked_text)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.strip() == "False He B-TRI died E-TRI."


@pytest.mark.parametrize(
    "text", ["", " ", "\n\n\t", "😀🎉", "-", "x" * 50_000, "q-" * 2_000], ids=len
)
def test_text_with_no_words(nlp, text):
    doc = nlp(text)
    assert marks(doc) == []
    assert doc._.marked_text == text


@settings(deadline=None, max_examples=60)
@given(
    st.lists(
        st.sampled_from(["War", "of", "II", "broke", "out", "going", "to", "-", " ", "\n", "re"])
        | st.text(max_size=3)
    )
)
def test_spans_are_sorted_and_apart(nlp, pieces):
    for separator in ("", " "):
        doc = nlp(separator.join(pieces))
        spans = doc.spans[KNOWLEDGE_KEY]
        assert all(left.end <= right.start for left, right in pairwise(spans))
        assert doc._.marked_text.replace("B-TRI ", "").replace(" E-TRI", "") == doc.text


def test_long_document(nlp):
    assert marks(nlp(f"{TEXT} " * 2_000)) == ["attacked"] * 2_000


def test_pipe_and_memory_zone():
    nlp = make(add=["blorp"])
    texts = [TEXT, "", "A blorp caused the famine."]
    runs = []
    for _ in range(2):
        with nlp.memory_zone():
            runs.append([senses(doc) for doc in nlp.pipe(texts)])
    assert runs[0] == runs[1] == [senses(nlp(text)) for text in texts]


def test_senses_survive_docbin(nlp):
    data = DocBin(docs=[nlp(TEXT)]).to_bytes()
    [doc] = DocBin().from_bytes(data).get_docs(spacy.blank("en").vocab)
    assert senses(doc) == [("attacked", "attack.v.01")]


def test_threshold():
    text = "The building is tall."
    assert marks(make(threshold=0.01)(text)) == ["building"]
    assert marks(make()(text)) == []


def test_add_ignores_case_and_line_breaks_and_beats_wordnet():
    nlp = make(add=["rug pull", "IPO", "side"])
    assert marks(nlp("The Rug\npull ended the ipo aside.")) == ["Rug\npull", "ended", "ipo"]


def test_exclude_words_and_phrases():
    nlp = make(exclude=["Said", "attacked the town"], add=["town"])
    assert marks(nlp("He said they attacked the town and attacked us.")) == ["attacked"]


def test_entities_as_the_markers():
    nlp = make(sources=["ents"])
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "LOC", "pattern": "town"}])
    doc = nlp(TEXT)
    assert doc._.marked_text == "Troops attacked the B-TRI town E-TRI."
    assert doc.spans[KNOWLEDGE_KEY][0].label_ == "LOC"


@pytest.mark.parametrize(
    "sources, expected",
    [(["mine", "wordnet"], ["Troops attacked"]), (["wordnet", "mine"], ["Troops", "attacked"])],
)
def test_earlier_sources_win_overlaps(nlp, sources, expected):
    doc = nlp.make_doc(TEXT)
    doc.spans["mine"] = [doc[0:1], doc[0:2], doc[3:3]]
    assert marks(TriggerKnowledge(nlp.vocab, sources=sources)(doc)) == expected


def test_missing_source():
    with pytest.raises(EventDetError, match="'ruler'"):
        make(sources=["ruler"])(TEXT)


@pytest.mark.parametrize(
    "setting", [{"threshold": 2}, {"add": "fire"}, {"exclude": [" "]}, {"sources": [3]}]
)
def test_bad_settings(nlp, setting):
    with pytest.raises(EventDetError, match=next(iter(setting))):
        TriggerKnowledge(nlp.vocab, **setting)


def test_saved_pipeline_keeps_lists_and_takes_overrides(tmp_path):
    make(add=["town"], exclude=["attacked"]).to_disk(tmp_path)
    assert "Princeton" in (tmp_path / "trigger_knowledge" / "NOTICE.md").read_text("utf8")
    assert marks(spacy.load(tmp_path)(TEXT)) == ["town"]
    override = {"components.trigger_knowledge.exclude": []}
    assert marks(spacy.load(tmp_path, config=override)(TEXT)) == ["attacked", "town"]


def test_bytes_and_pickle():
    nlp = make(add=["town"])
    expected = senses(nlp(TEXT))
    assert senses(make().from_bytes(nlp.to_bytes())(TEXT)) == expected
    assert senses(pickle.loads(pickle.dumps(nlp))(TEXT)) == expected


def npz(**arrays):
    buffer = io.BytesIO()
    numpy.savez(buffer, **arrays)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "data, message",
    [
        (b"", "damaged"),
        (pack({}), "damaged"),
        (npz(version=FORMAT_VERSION, entries=numpy.array([{}])), "damaged"),
        (npz(version=FORMAT_VERSION + 1), f"format {FORMAT_VERSION + 1}"),
    ],
    ids=["empty", "no arrays", "pickled", "newer"],
)
def test_unreadable_saved_data(nlp, tmp_path, data, message):
    nlp.get_pipe("trigger_knowledge").to_disk(tmp_path)
    (tmp_path / FILE_NAME).write_bytes(data)
    with pytest.raises(EventDetError, match=message):
        TriggerKnowledge(nlp.vocab).from_disk(tmp_path)(nlp.make_doc(TEXT))


def test_unreadable_bytes_and_folder(nlp, tmp_path):
    with pytest.raises(EventDetError, match="damaged"):
        TriggerKnowledge(nlp.vocab).from_bytes(b"nonsense")
    with pytest.raises(EventDetError, match="missing"):
        TriggerKnowledge(nlp.vocab).from_disk(tmp_path)


def relatives(nlp, text, sense):
    doc = Doc(nlp.vocab, words=text.split())
    return nlp.get_pipe("trigger_knowledge").relatives(Span(doc, 0, len(doc), kb_id=sense))


@pytest.mark.parametrize(
    "left, right, closest",
    [
        (("attacked", "attack.v.01"), ("Attacks", "attack.n.01"), 0),
        (("bombing", "bombing.n.01"), ("bombed", "bombard.v.02"), 0),
        (("broke out", "erupt.v.01"), ("breaks out", "erupt.v.01"), 0),
        (("Siege of Lyon", "siege.n.01"), ("sieges", "siege.n.01"), 0),
        (("unfinished", "complete.v.01"), ("finishes", "complete.v.01"), 0),
        (("destroyed", "destroy.v.01"), ("destruction", "destruction.n.01"), 1),
        (("bought", "buy.v.01"), ("purchased", "buy.v.01"), 2),
        (("murdered", "murder.v.01"), ("killed", "kill.v.01"), 3),
        (("murdered", "murder.v.01"), ("bought", "buy.v.01"), None),
    ],
)
def test_closest_tier_of_relatives(nlp, left, right, closest):
    tiers = zip(relatives(nlp, *left), relatives(nlp, *right), strict=True)
    assert next((i for i, (a, b) in enumerate(tiers) if set(a) & set(b)), None) == closest


@pytest.mark.parametrize("sense", ["", "Q42", "attack.v.99"])
def test_relatives_with_no_sense(nlp, sense):
    assert relatives(nlp, "Rug Pull", sense) == [("rug pull",), ("rug pull",), (), ()]
