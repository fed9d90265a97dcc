import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
import srsly
from spacy.tokens import DocBin, Span
from thinc.api import Adam

from spacy_eventdet import EventDetError, get_events
from spacy_eventdet.data.codec import get_records, get_skipped, set_events
from spacy_eventdet.data.document import EventRecord, Extent

ARREST = "Police did not arrest the two men in Paris on Monday."
NEWS = [
    ARREST,
    "A bomb in Kabul killed six people on Friday.",
    "Acme will lay off 900 workers. No one was injured.",
    "The weather is fine.",
    "",
]


def train(nlp, examples, n_steps=80):
    optimizer = Adam(0.01)
    for _ in range(n_steps):
        nlp.update(examples, sgd=optimizer)
    return nlp


def plain(doc, key="events"):
    return [
        (e.trigger.text, e.factuality, sorted((a.role, a.span.text) for a in e.arguments))
        for e in get_events(doc, key)
    ]


@pytest.fixture(scope="module")
def trained(make_details):
    nlp, _, examples = make_details()
    return train(nlp, examples), examples


@pytest.fixture(scope="module")
def news():
    nlp = spacy.blank("en")
    nlp.add_pipe("event_detector", config={"pretrained": "news"})
    nlp.add_pipe("event_details")
    return nlp


def test_it_learns_roles_and_factuality(trained):
    nlp, examples = trained
    assert [plain(nlp(eg.x.copy())) for eg in examples] == [plain(eg.y) for eg in examples]
    assert nlp.get_pipe("event_details").factualities == ("negated", "possible", "actual")
    scores = nlp.evaluate(examples)
    assert scores["arguments_f"] == scores["factuality_f"] == 1


def test_saving_changes_nothing(trained, tmp_path):
    nlp, examples = trained
    nlp.to_disk(tmp_path)
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for loaded in spacy.load(tmp_path), from_bytes, pickle.loads(pickle.dumps(nlp)):
        for eg in examples:
            doc = loaded.make_doc(eg.text)
            set_events(doc, get_records(eg.x))
            assert get_records(loaded(doc)) == get_records(nlp(eg.x.copy()))


def test_a_later_format_is_refused(trained, tmp_path):
    trained[0].to_disk(tmp_path)
    file = tmp_path / "event_details" / "cfg"
    srsly.write_json(file, {**srsly.read_json(file), "format": 99})
    with pytest.raises(EventDetError, match="format 99"):
        spacy.load(tmp_path)


def test_a_layer_that_was_not_learnt_is_left_as_it_is(make_details):
    nlp, _, examples = make_details([("Men fled.", "fled", None, {"who": "Men"})])
    doc = nlp.make_doc("Men fled.")
    set_events(doc, [EventRecord(4, 8, "Event", factuality="planned")])
    assert plain(train(nlp, examples, 30)(doc)) == [("fled", "planned", [("who", "Men")])]

    nlp, _, examples = make_details([("Men fled.", "fled", "negated", None)])
    assert plain(train(nlp, examples, 2)(doc)) == [("fled", "negated", [("who", "Men")])]


def test_an_event_without_a_layer_teaches_nothing_about_it(make_details, make_described):
    nlp, details, _ = make_details()
    nlp.update(make_described(nlp, [("Men fled.", "fled", "actual", None)]), sgd=False)
    assert not details.model.get_ref("arguments").get_grad("b").any()
    assert details.model.get_ref("factuality").get_grad("b").any()


def test_a_role_can_be_added_and_the_old_ones_stay(trained, make_described):
    nlp, examples = pickle.loads(pickle.dumps(trained[0])), trained[1]
    new = make_described(nlp, [("They fled today.", "fled", "actual", {"when": "today"})])
    with pytest.raises(EventDetError, match="no role or factuality 'when'"):
        nlp.update(new)
    nlp.get_pipe("event_details").add_label("when")
    assert set(plain(nlp(examples[0].x.copy()))[0][2]) >= set(plain(examples[0].y)[0][2])
    assert plain(train(nlp, new, 30)(new[0].x.copy())) == plain(new[0].y)


def test_the_shipped_weights_say_who_where_when_and_whether(news):
    roles = {"agent": "Police", "patient": "the two men", "place": "Paris", "time": "Monday"}
    doc = news(ARREST)
    assert plain(doc) == [("arrest", "negated", sorted(roles.items()))]
    assert all(0.5 < argument.score <= 1 for argument in doc._.events[0].arguments)
    assert [e.factuality for e in news(NEWS[2])._.events] == ["planned", "negated"]


def test_it_describes_a_rulers_spans_and_leaves_them_as_they_are():
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("span_ruler", config={"spans_key": "mine"})
    ruler.add_patterns([{"label": "Paint", "pattern": "painted", "id": "rule-1"}])
    nlp.add_pipe("event_details", config={"spans_key": "mine"})
    doc = nlp("The children painted the fence.")
    roles = [("agent", "The children"), ("patient", "the fence")]
    assert plain(doc, "mine") == [("painted", "actual", roles)]
    assert doc.spans["mine"][0].id_ == "rule-1"
    assert "events" not in doc.spans


def test_odd_spans_and_skipped_labels_survive(news):
    doc, details = news.make_doc("Police arrested him.  \n Yes."), news.get_pipe("event_details")
    set_events(doc, [], skipped=[Extent(0, 6, "X")])
    doc.spans["events"] = [Span(doc, *own) for own in [(1, 2), (1, 2), (0, 7), (4, 5), (2, 2)]]
    first, again, whole, space, empty = details(doc)._.events
    assert first.arguments == again.arguments != ()
    assert [e.factuality is None for e in (whole, space, empty)] == [False, True, True]
    assert get_skipped(doc, "events") == [Extent(0, 6, "X")]


def test_the_threshold_only_removes_arguments(news):
    doc, details = news(NEWS[1]), news.get_pipe("event_details")
    (low,), (high,) = (details.pipe([doc.copy()], threshold=t) for t in (0.01, 0.9))
    for every, sure in zip(get_records(low), get_records(high), strict=True):
        assert sure.arguments == tuple(a for a in every.arguments if a.score >= 0.9)


def test_batches_threads_processes_and_docbins_agree(news):
    expected = [plain(news(text)) for text in NEWS]
    with ThreadPoolExecutor(8) as pool:
        assert list(map(plain, pool.map(news, NEWS * 8))) == expected * 8
    for docs in news.pipe(NEWS), news.pipe(NEWS, n_process=2, batch_size=2):
        stored = DocBin().from_bytes(DocBin(docs=docs).to_bytes()).get_docs(spacy.blank("en").vocab)
        assert list(map(plain, stored)) == expected


def test_a_long_document_is_its_sentences(news):
    assert plain(news(" ".join([ARREST] * 1500))) == plain(news(ARREST)) * 1500
    events = news("police arrested two men and " * 500)._.events
    assert len(events) == 500
    assert all(event.factuality for event in events)


def test_an_unknown_name_is_refused_with_the_choices():
    nlp = spacy.blank("en")
    nlp.add_pipe("event_details", config={"pretrained": "nwes"})
    with pytest.raises(EventDetError, match=r"one of \['biomedical', 'general'\]"):
        nlp("Text.")
