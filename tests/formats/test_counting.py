"""A file's offsets count in one way, which its format or all of its spans tell."""

import pytest

from spacy_eventdet import EventDetError

FIRES = "🔥🔥🔥🔥 A van hit the gate."


def ours(text, start, end):
    return {"text": text, "spans": [{"start": start, "end": end, "label": "E"}]}


def doccano(text, start, end):
    return {"id": f"{start} {text}", "text": text, "label": [[start, end, "E"]]}


@pytest.mark.parametrize(
    ("records", "triggers", "remark"),
    [
        ([ours(FIRES, 15, 18)], ["the"], "characters, as their format does"),
        ([doccano(FIRES, 15, 18)], ["hit"], "utf-16, as their format does"),
        (
            [ours("🔥🔥🔥🔥🔥🔥🔥🔥 big antiwar", 17, 20)],
            ["war"],
            "characters, as their format does",
        ),
        (
            [ours(FIRES, 15, 18), ours("🔥🔥 It exploded today", 8, 16)],
            ["hit", "exploded"],
            "utf-16, as their spans show",
        ),
        (
            [doccano(FIRES, 15, 18), doccano("🔥🔥 It exploded today", 6, 14)],
            ["the", "exploded"],
            "characters, as their spans show",
        ),
        ([ours("One\nTwo\nIt exploded today", 13, 21)], ["exploded"], "characters-crlf, as their"),
    ],
)
def test_the_counting_is_chosen_for_a_file_and_stated(
    write, events, account, records, triggers, remark
):
    assert [event[0] for event in events(write("a.jsonl", records))] == triggers
    assert f"1 files that count offsets in {remark}" in account.summary()[1]


def test_the_option_overrules_the_format(write, events):
    assert events(write("a.jsonl", [ours(FIRES, 15, 18)]), offsets="utf-16")[0][0] == "hit"


def test_a_file_that_cannot_tell_shows_both_readings(write, events):
    path = write("a.jsonl", [{"text": FIRES, "label": [[15, 18, "E"]]}])
    with pytest.raises(EventDetError, match="'the' with --offsets characters, and 'hit' with"):
        events(path)


def test_one_bad_span_does_not_move_the_others(write, events):
    records = [ours("🔥🔥 It exploded today", 6, 14), ours("🔥🔥 It sank", 8, 12)]
    records.append(ours("🔥🔥 Ships collided there", 9, 17))
    triggers = [event[0] for event in events(write("a.jsonl", records), skip_bad=True)]
    assert triggers == ["exploded", "collided"]


def test_nothing_is_said_where_every_counting_agrees(write, events, account):
    events(write("a.jsonl", [doccano("One\nIt sank", 7, 11)]))
    assert not account.remarks


def test_doccano_may_count_a_windows_line_end_as_one(write, events):
    text = "A\r\nB\r\nC\r\nD\r\nA van hit it"
    with pytest.raises(EventDetError, match=r"'van' with --offsets utf-16, and 'hit' with"):
        events(write("a.jsonl", [doccano(text, 14, 17)]))
    records = [doccano(text, 14, 17), doccano("A\r\nIt sank", 5, 9)]
    assert [event[0] for event in events(write("a.jsonl", records))] == ["hit", "sank"]
