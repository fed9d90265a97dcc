import pytest
import spacy

from spacy_eventdet.errors import EventDetError
from spacy_eventdet.keywords import KeywordMatcher, read_schema


def found(schema, text):
    return [(text[m.start : m.end], m.label) for m in KeywordMatcher(schema).find(text)]


@pytest.mark.parametrize(
    ("keyword", "text", "expected"),
    [
        (
            "lay off",
            "Laid off, laying\noff, lay-offs, lie off",
            ["Laid off", "laying\noff", "lay-offs"],
        ),
        ("lay off", "They lay\n\noff and lay", []),
        ("job cuts", "A job cut, and more jobs cut", ["job cut", "jobs cut"]),
        ("stole", "steal, stolen, steel", ["steal", "stolen"]),
        ("found", "She founded it, and finds it good", ["founded"]),
        ("bomb", "bombings by a bomber", ["bombings"]),
        ("overexpressed", "It overexpresses it", ["overexpresses"]),
        ("dox", "He was doxxed", ["doxxed"]),
        ("induced", "drug‑induced", ["induced"]),
        ("M&A", "More m&a, and M", ["m&a"]),
    ],
)
def test_a_keyword_is_found_in_any_inflection(keyword, text, expected):
    assert found({"A": [keyword]}, text) == [(words, "A") for words in expected]


def test_the_longest_and_then_the_exact_keyword_wins():
    schema = {"Fire": ["fire"], "Layoff": ["fired"], "Attack": ["open fire"]}
    assert found(schema, "They opened fire, a fire fired him") == [
        ("opened fire", "Attack"),
        ("fire", "Fire"),
        ("fired", "Layoff"),
    ]


def test_a_keyword_of_two_types_matches_for_both():
    assert found({"A": ["strike"], "B": ["strike"]}, "struck") == [("struck", "A"), ("struck", "B")]


def test_a_struck_out_phrase_hides_its_own_type_alone():
    schema = {"Fire": ["fire", "-fire brigade", "-open fire", "-fired"], "Help": ["brigade"]}
    text = "Fire brigades opened fire at the fire, and fired at fires"
    assert found(schema, text) == [("brigades", "Help"), ("fire", "Fire"), ("fires", "Fire")]


def test_a_doc_gives_spans():
    spans = KeywordMatcher({"Layoff": ["lay off"]})(spacy.blank("en")("Acme laid off ten."))
    assert [(span.start, span.end, span.label_) for span in spans] == [(1, 3, "Layoff")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yml", "Layoff: [lay  off, -sack]"),
        ("a.yml", "\ufeffLayoff:\r\n  - lay off\r\n  - -sack\r\n  - lay off\r\n"),
        ("a.txt", "Layoff: lay off, -sack"),
        ("a.json", '{\n\t"Layoff": ["lay off", "-sack"]}'),
    ],
)
def test_a_schema_is_yaml_or_json(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_schema(tmp_path / name) == {"Layoff": ["lay off", "-sack"]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yml", "", "names no types"),
        ("a.yml", "- sack", "names no types"),
        ("a.yml", "A: [x]\nB: [y\nC: [z]", r"a.yml:3: this is not YAML"),
        ("a.yml", "A: [x]\nA: [y]", r"a.yml:2: .*duplicate"),
        ("a.yml", "A: [x]\na: [y]", "has the type a twice"),
        ("a.json", '{"A": ["x"], "A": ["y"]}', "has the type A twice"),
        ("a.json", '{"A":\n[x]}', "a.json:2: this is not JSON"),
        ("a.yml", "1: [x]", "1 is no name"),
        ("a.yml", "A: {x: y}", "type A: .* is no list"),
        ("a.yml", "A: [911]", "type A: 911 is no word"),
        ("a.yml", "A:", "type A has no keyword"),
        ("a.yml", "A: [-x]", "type A has no keyword"),
    ],
)
def test_a_bad_schema_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(EventDetError, match=message):
        read_schema(tmp_path / name)
