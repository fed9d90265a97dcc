import csv
import re
from html import unescape
from random import Random

import pytest
import spacy

from spacy_eventdet import to_rows
from spacy_eventdet.data.codec import set_events
from spacy_eventdet.data.document import ArgumentRecord, EventRecord
from spacy_eventdet.formats.writers import rows
from spacy_eventdet.report.markup import MAX_NUMBERS
from spacy_eventdet.views import render

TEXT = "Calm. Police did not arrest Ann and Bo."
ARREST = EventRecord(21, 27, "Arrest")
ROW = {"id": 0, "type": "Arrest", "trigger": "arrest", "start": 21, "end": 27, "score": None} | {
    "sentence": "Police did not arrest Ann and Bo."
}
ARGUMENTS = (
    *(ArgumentRecord(6, 12, "agent"), ArgumentRecord(28, 31, "patient")),
    ArgumentRecord(36, 38, "patient"),
)
DETAILED = ARREST._replace(score=0.9, factuality="negated", arguments=ARGUMENTS)


@pytest.fixture(scope="module")
def make():
    nlp = spacy.blank("en")

    def make(*events, text=TEXT, key="events", **fields):
        doc = nlp(text)
        doc.user_data.update(fields)
        set_events(doc, events, key)
        return doc

    return make


def marks(html):
    return re.findall(r"<mark [^>]*>([^<]*)(.*?)</mark>", re.sub("<small .*?>", "<small>", html))


def test_rows_of_one_doc_or_of_many(make):
    assert to_rows(make(ARREST)) == [ROW]
    docs = iter([make(text=""), make(ARREST), make(ARREST, id="n1", type="=wire")])
    assert to_rows(docs) == [
        ROW | {"id": 1, "input_type": None},
        ROW | {"id": "n1", "input_type": "=wire"},
    ]
    assert to_rows([]) == to_rows(make(ARREST, key="gold")) == []
    assert to_rows(make(ARREST, key="gold"), spans_key="gold") == [ROW]


def test_a_role_has_one_column_whatever_the_inputs_fields(make):
    plain, detailed = to_rows([make(ARREST, agent="AP", title="News"), make(DETAILED)])
    assert list(plain) == [*ROW, "factuality", *rows.ROLES, "input_agent", "input_title"]
    assert (plain["agent"], plain["input_agent"], plain["factuality"]) == (None, "AP", None)
    values = [detailed[name] for name in ("score", "factuality", "agent", "patient", "place")]
    assert values == [0.9, "negated", "Police", "Ann; Bo", None]


def test_other_roles_get_their_own_columns(make):
    arguments = ArgumentRecord(6, 12, "type"), ArgumentRecord(28, 31, "Theme")
    doc = make(ARREST._replace(arguments=arguments))
    assert to_rows(doc) == [ROW | {"Theme": "Ann", "role_type": "Police"}]


def test_roles_that_are_named_get_a_column_each(make):
    arguments = (ArgumentRecord(6, 12, "type"),)
    (row,) = to_rows(make(ARREST._replace(arguments=arguments)), roles=["role_type", "time"])
    assert row == ROW | {"time": None, "role_type": None, "role_role_type": "Police"}


def test_csv_has_the_same_rows(make, tmp_path):
    doc = make(DETAILED, title="News")
    record = {"id": 0, "text": TEXT, "spans": [DETAILED.to_dict()]}
    rows.export(rows.to_rows(record, doc), tmp_path / "a.csv")
    with open(tmp_path / "a.csv", encoding="utf-8-sig", newline="") as file:
        (written,) = csv.DictReader(file)
    assert written == {name: "" if v is None else str(v) for name, v in to_rows(doc)[0].items()}


def test_a_text_in_place_of_a_doc_is_named():
    with pytest.raises(TypeError, match=r"not str\. Give nlp\(text\)"):
        to_rows("Police arrested two men.")


def test_html_is_a_string_with_styles_for_itself_alone(make):
    html = render(make(DETAILED))
    assert isinstance(html, str) and html._repr_html_() == html
    assert marks(html) == [("arrest", "<small>Arrest (negated)</small>")]
    assert 'title="score 0.9, agent: Police, patient: Ann; Bo"' in html
    rules = re.search("<style>(.*)</style>", html, re.S)[1].strip().splitlines()
    assert {rule.split()[0] for rule in rules} == {".eventdet"}


def test_overlapping_events_repeat_and_lose_no_text(make):
    events = [
        EventRecord(13, 27, "A"),
        ARREST,
        ARREST._replace(label="B"),
        EventRecord(21, 31, "C"),
    ]
    html = render(make(*events))
    assert marks(html) == [
        ("did not ", ""),
        ("arrest", "<small>A</small><small>Arrest</small><small>B</small>"),
        (" Ann", "<small>C</small>"),
    ]
    assert re.sub("(?s)<(style|small).*?</\\1>|<.*?>", "", html).strip() == TEXT
    assert "None" not in html


def test_participants_that_overlap_repeat_and_lose_no_text(make):
    random = Random(0)
    edges = [match.span() for match in re.finditer(r"\w+", TEXT)]

    def offsets():
        first, last = sorted(random.choices(edges, k=2))
        return first[0], last[1]

    for _ in range(50):
        events = [
            EventRecord(*offsets(), label, arguments=(ArgumentRecord(*offsets(), label),))
            for label in "ABC"[: random.randint(1, 3)]
        ]
        html = render(make(*events))
        assert re.sub("(?s)<(style|small).*?</\\1>|<.*?>", "", html).strip() == TEXT
        roles = ", ".join(re.findall('data-role="(.*?)"', html)).split(", ")
        assert sorted(roles) == [event.label for event in events]


def test_the_styles_of_a_crowded_sentence_are_bounded(make):
    agent = (ArgumentRecord(0, 1, "agent"),)
    events = [EventRecord(2 * n, 2 * n + 1, "A", arguments=agent) for n in range(1, 151)]
    html = render(make(*events, text="a " * 151))
    assert (html.count('title="agent: a"'), html.count(":hover), ")) == (150, MAX_NUMBERS)


def test_a_users_text_stays_text(make):
    event = EventRecord(0, 1, '"><i>', None, "<i>", (ArgumentRecord(0, 7, '"><i>'),))
    html = render([make(event, text='a "><i> {x}', key="gold", id="<i>")], "gold")
    assert "<i>" not in html
    assert '"><i> {x}' in unescape(re.sub("<.*?>", "", html))
