from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_eventdet import EventDetError
from spacy_eventdet.data.codec import get_records, get_triggers
from spacy_eventdet.formats import read_labelled
from spacy_eventdet.formats.writers import brat

TEXT = "Rebels attacked the depot.\nIt blew right up."
GROUP, ATTACK = "T1\tGroup 0 6\tRebels\n", "T2\tAttack 7 15\tattacked\n"
EVENT = "E1\tAttack:T2 Agent:T1\n"


@pytest.fixture
def corpus(write, tmp_path):
    def corpus(*annotations, text=TEXT):
        for number, lines in enumerate(annotations):
            write(f"{number}.txt", text)
            write(f"{number}.ann", lines)
        return tmp_path

    return corpus


def test_bionlp_entities_and_shared_triggers(write, load, tmp_path):
    write("a.txt", TEXT)
    write("a.a1", GROUP + "T3\tGroup 0 5\tRebel\n")
    write("a.a2", f"{ATTACK}{EVENT}E2\tAttack:T2\nE3\tRaid:T2\nM1\tNegation E1\n*\tEquiv T1 T3\n")
    (doc,) = load(tmp_path)
    assert get_triggers(doc) == {(7, 15, "Attack"), (7, 15, "Raid")}
    assert get_triggers(doc, "entities") == {(0, 6, "Group"), (0, 5, "Group")}
    assert [ent.text for ent in doc.ents] == ["Rebels"]


def test_a_file_with_only_entities_follows_its_corpus(corpus, gold):
    folder = corpus(GROUP + ATTACK + EVENT, GROUP)
    assert gold(folder) == [[("attacked", "Attack")], []]
    assert gold(folder / "1.ann") == gold(folder / "1.txt") == [[]]


def test_t_lines_of_one_label_are_triggers(corpus, gold):
    assert gold(corpus(ATTACK)) == [[("attacked", "Attack")]]


@pytest.mark.parametrize("names", [("a.TXT", "a.ann"), ("a.txt", "a.ANN"), ("a.TXT", "a.A2")])
def test_suffixes_may_be_in_capitals(write, gold, tmp_path, names):
    paths = write(names[0], TEXT), write(names[1], ATTACK)
    for path in tmp_path, *paths:
        assert gold(path) == [[("attacked", "Attack")]]


def test_t_lines_of_several_labels_need_types(corpus, gold):
    folder = corpus(ATTACK, GROUP)
    with pytest.raises(EventDetError, match="--types Attack,Group"):
        gold(folder)
    assert gold(folder, types=frozenset({"Attack"})) == [[("attacked", "Attack")], []]


def test_many_empty_files_need_a_decision(corpus, gold, account):
    with pytest.raises(EventDetError, match="1 of 2 documents have no annotation"):
        gold(corpus(ATTACK, ""))
    assert gold(corpus(ATTACK, "", *[ATTACK] * 10))[1] == []
    assert account.summary()[1] == "1 documents with no annotation, taken to have no events"


def test_a_gap_is_kept_apart_but_a_line_end_is_no_gap(corpus, load, account):
    (doc,) = load(corpus("T1\tE 30 34;41 43\tblew up\nT2\tE 20 26;27 29\tdepot. It\n"))
    assert get_triggers(doc) == {(20, 29, "E")}
    assert [event.trigger for event in get_records(doc) if event.has_gap] == [(30, 43, "E")]
    assert account.summary()[1] == "1 triggers not learnt (discontinuous)"


@pytest.mark.parametrize("text", ["😀\nA\nblew up", "😀\r\nA\r\nblew up", "\ufeff😀\nA\nblew up"])
@pytest.mark.parametrize("start", [4, 5, 6, 7])
def test_offsets_survive_each_way_of_counting(corpus, gold, text, start):
    folder = corpus(f"T1\tE {start} {start + 4}\tblew\r\n", text=text)
    assert gold(folder) == [[("blew", "E")]]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("T1\tE 9 17\tattacked\n", "0.ann:1: the text at 9-17 is 'tacked t'"),
        (ATTACK + "E1\tAttack:T9\n", "0.ann:2: .*T9 has no T line"),
        (ATTACK + "T2\tGroup 0 6\tRebels\n", "0.ann:2: T2 is defined twice"),
        ("T1\tE seven\n", "0.ann:1: .*not a standoff line"),
    ],
)
def test_bad_lines_are_named(corpus, gold, lines, message):
    with pytest.raises(EventDetError, match=message):
        gold(corpus(lines))


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    parts=st.lists(st.text("ab é😀\n\r\t.", max_size=6), min_size=3, max_size=3),
    label=st.sampled_from(["Attack", "Life:Die", "two words", "é"]),
)
def test_what_is_written_for_brat_reads_back(blank, parts, label):
    before, trigger, after = parts[0], f"x{parts[1]}y", parts[2]
    span = {"start": len(before), "end": len(before + trigger), "label": label, "score": 0.5}
    row = {"id": "../A", "text": before + trigger + after, "entities": [], "spans": [span]}
    with TemporaryDirectory() as folder:
        brat.export([row, {**row, "id": "a"}], Path(folder, "out"))
        docs = list(read_labelled(Path(folder, "out"), blank))
    expected = row["text"], {(span["start"], span["end"], label)}
    assert [(doc.text, get_triggers(doc)) for doc in docs] == [expected] * 2


def test_arguments_and_attributes(corpus, events, account):
    nested = "T3\tBlast 30 34\tblew\nE2\tBlast:T3 Cause:E1 Cause2:T1 ARG1:T1\nA1\tSpeculation E2\n"
    other = "A2\tSeverity E2 high\nR1\tCoref Arg1:T1 Arg2:T1\nN1\tReference T1 Wiki:1\tRebels\n"
    folder = corpus(nested + GROUP + ATTACK + EVENT + other, f"{ATTACK}E1\tAttack:T2\n")
    causes = [("ARG1", "Rebels"), ("Cause", "Rebels"), ("Cause", "attacked")]
    assert events(folder) == [
        ("attacked", "Attack", "actual", [("Agent", "Rebels")]),
        ("blew", "Blast", "possible", causes),
        ("attacked", "Attack", "actual", []),
    ]
    assert +account.unread == {"normalisations": 1, "relations": 1, "attributes 'Severity'": 1}
    assert events(folder / "1.ann") == [("attacked", "Attack", "actual", [])]


def test_layers_that_a_corpus_never_marks_are_unknown(corpus, events):
    assert events(corpus(f"{ATTACK}E1\tAttack:T2\n")) == [("attacked", "Attack", None, None)]


def test_relations_are_arguments_where_there_are_no_events(corpus, events):
    folder = corpus(f"{GROUP}{ATTACK}R1\tAgent Arg1:T2 Arg2:T1\t\nA1\tPolarity T2 Negative\n")
    assert events(folder, types="Attack") == [
        ("attacked", "Attack", "negated", [("Agent", "Rebels")])
    ]


def test_an_entity_in_an_a2_file_can_be_an_argument(write, events, tmp_path):
    write("a.txt", TEXT)
    write("a.a2", GROUP + ATTACK + EVENT)
    assert events(tmp_path) == [("attacked", "Attack", None, [("Agent", "Rebels")])]


@pytest.mark.parametrize(
    ("line", "label"),
    [("E2\tRaid:T9", "Raid"), ("T3\tRaid 9 4\tx\nE2\tRaid:T3", "Raid"), ("oops", "")],
)
def test_a_bad_line_can_be_skipped(corpus, read, line, label):
    (document,) = read(corpus(GROUP + ATTACK + EVENT + line), skip_bad=True)
    assert [event.label for event in document.events] == ["Attack"]
    assert document.skipped == [(0, len(TEXT), label)]
