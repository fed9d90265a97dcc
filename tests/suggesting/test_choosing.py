import random
from itertools import islice

import pytest

from spacy_eventdet.data.document import Document, EventRecord
from spacy_eventdet.errors import EventDetError
from spacy_eventdet.keywords import KeywordMatcher, read_schema
from spacy_eventdet.suggesting import choosing
from spacy_eventdet.suggesting.adviser import Adviser, with_labelled_types
from spacy_eventdet.suggesting.archive import Archive, Sentence
from spacy_eventdet.suggesting.choosing import Candidate, Chooser, Covered, on_tokens
from spacy_eventdet.suggesting.seen import Seen


@pytest.fixture(scope="module")
def schema(root):
    return read_schema(root / "assets/company_news/keywords.yml")


@pytest.fixture(scope="module")
def adviser(root, schema):
    return Adviser(Archive.read(root / "assets/company_news/unlabelled.jsonl", schema), None)


def test_every_type_comes_first_and_then_every_keyword(adviser, schema):
    suggestions, matcher = adviser.suggest(schema, [], 24), KeywordMatcher(schema)
    assert {span.label for own in suggestions[:6] for span in own.spans} == set(schema)
    found = {match.keyword for own in suggestions for match in matcher.find(own.sentence.text)}
    everything = {keyword for keywords in schema.values() for keyword in keywords}
    assert found == everything - set(adviser.missing_keywords(schema))
    assert sum(own.reason == "no_event" and not own.spans for own in suggestions) >= 2


def test_a_type_that_was_added_later_is_sought_though_its_keyword_was_in_the_labels(adviser):
    schema = {"Hiring": ["hire"], "Lawsuit": ["sue"]}
    text = "They hired, hired, sued, sued, sued, sued and sued."
    events = [EventRecord(5, 10, "Hiring"), EventRecord(12, 17, "Hiring")]
    labelled = [Document(text, events=events, complete_for=frozenset(["Hiring"]))]
    assert "Lawsuit" in [span.label for span in adviser.suggest(schema, labelled, 1)[0].spans]


def test_it_goes_on_to_the_last_sentence_and_repeats_none(adviser, schema):
    first = [own.sentence.text for own in adviser.suggest(schema, [], 30)]
    labelled = [Document(" ".join(first[:20]).upper(), events=[])]
    rest = [own.sentence.text for own in adviser.suggest(schema, labelled, 1000, first[20:])]
    assert len({*first, *rest}) == len(first) + len(rest) > 380


def choose(guesses, count, labelled=()):
    """Each sentence has one guess, on its first word."""
    rng, candidates = random.Random(0), []
    for word, score in guesses:
        text = " ".join([word, *("".join(rng.choices("abcdefgh", k=5)) for _ in range(5))])
        candidates.append(Candidate(Sentence(text), [], [EventRecord(0, len(word), "A", score)]))
    covered = Covered.by([Document(text, events=[]) for text in labelled], KeywordMatcher({}))
    chosen = islice(Chooser(candidates, covered, Seen(), 0.5), count)
    return [own.sentence.text.split()[0] for own in chosen]


def test_doubt_comes_before_certainty_and_variety_before_repeats(monkeypatch):
    monkeypatch.setattr(choosing, "_BETWEEN", ["no_event"])  # and there is none
    guesses = [("sure", 1.0), ("rare", 0.5), *[("common", 0.5)] * 4, ("new", 0.99)]
    assert choose(guesses, 6, ["sure"]) == ["common", "common", "rare", "common", "common", "new"]
    assert choose(guesses, 1, ["common"] * 5) == ["rare"]


def test_missed_events_are_sought_on_the_topic_of_those_that_are_known():
    rng = random.Random(0)
    medicine, sport = ([f"{a}{b}" for a in first for b in "aeiou"] for first in ("bcdf", "ghjk"))
    texts = [" ".join(rng.sample(sport if n % 5 else medicine, 8)) for n in range(300)]
    labelled = [Document(text, events=[EventRecord(0, 2, "A")]) for text in texts[:100:5]]
    candidates = [Candidate(Sentence(text), [], []) for text in texts[100:]]
    chooser = Chooser(candidates, Covered.by(labelled, KeywordMatcher({})), Seen(), 0.5)
    sought = [own.sentence.text for own in islice(chooser, 32) if own.reason == "missed"]
    assert len(sought) == 8 and all(text[:2] in medicine for text in sought)


@pytest.mark.parametrize(
    ("sentence", "is_copy"),
    [
        ("ACME will lay off 1,200 workers at its plant in Ohio!", True),
        ("Acme will lay off 90 workers at its plant in Texas.", True),
        ("DETROIT (Wire) - Acme will lay off 90 workers at its plant in Ohio, it said.", True),
        ("Shares fell.", True),
        ("Acme will hire a manager for its plant in Ohio.", False),
        ("Shares fell after the news.", False),
    ],
)
def test_near_copies(sentence, is_copy):
    seen = Seen(["Acme will lay off 90 workers at its plant in Ohio. Shares fell."])
    assert (sentence in seen) == is_copy


def test_a_large_archive_is_sampled_but_keeps_its_rare_keyword(tmp_path):
    paragraphs = [f"Firm {n} hired a cook today." for n in range(3000)]
    paragraphs[1500] = "The union sued the firm."
    (tmp_path / "raw.txt").write_text("\n\n".join(paragraphs))
    schema = {"Hiring": ["hire"], "Lawsuit": ["sue"], "Layoff": ["lay off"]}
    archive = Archive.read(tmp_path / "raw.txt", schema, max_words=120)
    assert (len(archive.sample), len(archive.spare)) == (20, 21)
    numbers = [int(passage.text.split()[1]) for passage in archive.sample]
    assert min(numbers) < 1000 and max(numbers) > 2000
    adviser = Adviser(archive, None)
    assert paragraphs[1500] in [own.sentence.text for own in adviser.suggest(schema, [], 2)]
    assert adviser.missing_keywords(schema) == ["lay off"]


def test_sentences_are_verbatim_and_have_their_neighbours(tmp_path):
    (tmp_path / "a.jsonl").write_text(
        '{"id": 7, "text": "' + "word " * 99 + 'end.\\n\\nMr. Lee  sued\\nus. We won. 42."}'
    )
    archive = Archive.read(tmp_path / "a.jsonl", {})
    sentences = {own.text: own for own in archive.draw(random.Random(0))}
    _, doc_id, before, after = sentences["Mr. Lee  sued\nus."]
    assert (doc_id, after, len(sentences)) == ("7", "We won. 42.", 3)
    assert before.startswith("… word word") and before.endswith("word end.") and len(before) < 250


def test_an_archive_with_no_sentence_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text("12 13\n\nword")
    with pytest.raises(EventDetError, match="holds no sentences"):
        Archive.read(tmp_path / "a.txt", {})


def test_spans_are_whole_tokens_and_do_not_overlap():
    spans = [EventRecord(10, 20, "A"), EventRecord(3, 20, "B"), EventRecord(0, 2, "C")]
    assert on_tokens("It is antiangiogenic.", spans) == [spans[2], EventRecord(6, 20, "A")]


def test_types_are_spelt_as_in_the_labels():
    schema = with_labelled_types({"layoff": ["cut"], "Hiring": ["hire"]}, ["Layoff", "Strike"])
    assert schema == {"Layoff": ["cut"], "Hiring": ["hire"], "Strike": []}
