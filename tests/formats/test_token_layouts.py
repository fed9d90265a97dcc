import json

import pyarrow.parquet
import pytest

from spacy_eventdet import EventDetError
from spacy_eventdet.formats import read_texts
from spacy_eventdet.formats.annotations.ace_types import ACE_TYPES

SENTENCE = "Troops didn't open fire."
TOKENS = ["Troops", "did", "n't", "open", "fire", "."]
EVENT = {"event_type": "Conflict:Attack", "trigger": {"text": "open fire", "start": 3, "end": 5}}
EVENT["arguments"] = [{"role": "Attacker", "entity_id": "N1"}]
ONEIE = {
    "doc_id": "D",
    "sentence": SENTENCE,
    "tokens": TOKENS,
    "event_mentions": [EVENT],
    "entity_mentions": [{"id": "N1", "start": 0, "end": 1, "entity_type": "PER"}],
}
ACE_JSON = {
    "sentence": SENTENCE,
    "words": TOKENS,
    "golden-event-mentions": [EVENT | {"arguments": [{"role": "Attacker", "start": 0, "end": 1}]}],
    "golden-entity-mentions": [{"entity-type": "PER", "head": {"start": 0, "end": 1}}],
}
DYGIE = {
    "doc_key": "D",
    "sentences": [["Calm", "."], TOKENS],
    "ner": [[], [[2, 2, "PER"]]],
    "events": [[], [[[5, 6, "Conflict.Attack"], [2, 2, "Attacker"]]]],
}
MAVEN = {
    "content": [{"sentence": "``Calm''", "tokens": ['"', "Calm", '"']}, {"tokens": TOKENS}],
    "events": [
        {"type": "Attack", "mention": [{"trigger_word": "fire", "sent_id": 1, "offset": [4, 5]}]}
    ],
}
SGM = f"<DOC>\n<DOCID> D </DOCID>\n<TEXT>\nA &amp; B. {SENTENCE}\n</TEXT>\n</DOC>\n"
APF = """<?xml version="1.0"?>
<!DOCTYPE source_file SYSTEM "apf.v5.1.1.dtd">
<source_file><document>
<entity TYPE="PER"><entity_mention ID="N1">
  <head><charseq START="17" END="22">Troops</charseq></head>
</entity_mention></entity>
<event TYPE="Conflict" SUBTYPE="ATTACK"><event_mention ID="V1">
  <anchor><charseq START="31" END="39">open fire</charseq></anchor>
  <event_mention_argument REFID="N1" ROLE="Attacker">
    <extent><charseq START="17" END="22">Troops</charseq></extent>
  </event_mention_argument>
</event_mention></event>
</document></source_file>"""


def test_ace_has_33_subtypes():
    assert len(set(ACE_TYPES)) == 33


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", [ONEIE]),
        ("a.json", json.dumps([ACE_JSON], indent=2)),
        ("a.jsonl", [DYGIE]),
        ("D.apf.xml", APF),
    ],
    ids=["oneie", "ace-json", "dygie", "ace-apf"],
)
def test_ace_layouts_agree(write, load, name, content):
    write("D.sgm", SGM)
    (doc,) = load(write(name, content))
    assert [(e.trigger.text, e.type) for e in doc._.events] == [("open fire", "Conflict:Attack")]
    assert [(ent.text, ent.label_) for ent in doc.ents] == [("Troops", "PER")]
    assert [(a.role, a.span.text) for a in doc._.events[0].arguments] == [("Attacker", "Troops")]


def test_a_sentence_is_kept_as_it_was_written(write, load):
    (doc,) = load(write("a.jsonl", [ONEIE]))
    assert (doc.text, doc.user_data["doc_id"]) == (SENTENCE, "D")


def test_maven_and_its_unlabelled_test_file(write, gold):
    assert gold(write("a.jsonl", [MAVEN])) == [[("fire", "Attack")]]
    with pytest.raises(EventDetError, match="is unlabelled"):
        gold(write("a.jsonl", [{"content": MAVEN["content"], "candidates": []}]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tokens": ["Then", *TOKENS]}, 'the text at tokens 3-5 is "n\'t open"'),
        ({"tokens": TOKENS[:2]}, ".*covers none of the 2 tokens"),
        ({"event_mentions": [{}]}, "not a valid oneie record .no 'trigger' field"),
    ],
)
def test_bad_records_are_named(write, gold, change, message):
    with pytest.raises(EventDetError, match=f"a.jsonl:1: {message}"):
        gold(write("a.jsonl", [ONEIE | change]))


def test_space_round_a_type_is_dropped(write, gold):
    events = [event | {"type": " Attack "} for event in MAVEN["events"]]
    assert gold(write("a.jsonl", [MAVEN | {"events": events}])) == [[("fire", "Attack")]]


def test_ace_suffixes_may_be_in_capitals(write, gold):
    write("D.SGM", SGM)
    assert gold(write("D.APF.XML", APF)) == [[("open fire", "Conflict:Attack")]]


def test_only_the_last_stage_of_the_ace_release_is_read(write, gold, tmp_path):
    for stage in ("adj", "fp1", "timex2norm"):
        write(f"nw/{stage}/D.sgm", SGM.replace("\n", "\r\n"))
        write(f"nw/{stage}/D.apf.xml", APF)
    assert gold(tmp_path) == [[("open fire", "Conflict:Attack")]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('START="31"', 'START="29"', r"D\.apf\.xml \(V1\): the text at 29-40"),
        ('SYSTEM "apf.v5.1.1.dtd"', '[<!ENTITY word "fire">]', "defines no entities"),
    ],
)
def test_bad_apf_is_named(write, gold, old, new, message):
    write("D.sgm", SGM)
    with pytest.raises(EventDetError, match=message):
        gold(write("D.apf.xml", APF.replace(old, new)))


@pytest.mark.parametrize("name", ["a.conll", "train.txt", "eng.train"])
@pytest.mark.parametrize(
    "tags", ["B-A I-A B-A O", "I-A I-A B-A O", "B-A E-A S-A O", "B-A L-A U-A O"]
)
def test_conll_tag_schemes(write, gold, name, tags):
    words = ["open", "fire", "hit", "#"]
    rows = "".join(f"{word} X {tag}\n" for word, tag in zip(words, tags.split(), strict=True))
    path = write(name, f"-DOCSTART- -X- O\n\n# a comment\n{rows}\n\nCalm X O")
    assert gold(path) == [[("open fire", "A"), ("hit", "A")], []]


def test_conll_with_two_tag_columns_needs_types(write, load):
    path = write("a.conll", "1\tTroops\tO\tB-PER\n2\tfired\tB-Attack\tO\n")
    with pytest.raises(EventDetError, match=r"2 layers .*--types Attack,PER"):
        load(path)
    (doc,) = load(path, types=frozenset({"Attack"}))
    assert (doc.spans["events"][0].text, doc.ents[0].text) == ("fired", "Troops")


def test_conll_line_without_a_tag(write, load):
    with pytest.raises(EventDetError, match=r"a\.conll:2: 'fired'"):
        load(write("a.conll", "Troops O\nfired\n"))


@pytest.mark.parametrize(
    ("attributes", "factuality"),
    [
        ("", None),
        ('MODALITY="Asserted" POLARITY="Positive" GENERICITY="Specific" TENSE="Past"', "actual"),
        ('MODALITY="Asserted" POLARITY="Positive" TENSE="Future"', "planned"),
        ('MODALITY="Asserted" GENERICITY="Generic"', "possible"),
        ('MODALITY="Other" POLARITY="Negative"', "negated"),
        ('MODALITY="Asserted" POLARITY="Unknown"', None),
    ],
)
def test_aces_attributes_give_the_factuality(write, events, attributes, factuality):
    write("D.sgm", SGM)
    path = write("D.apf.xml", APF.replace('"ATTACK"', f'"ATTACK" {attributes}'))
    assert events(path)[0][2] == factuality


@pytest.mark.parametrize("word", ["anti-war", "antiwar"])
def test_a_trigger_inside_a_token(write, events, word):
    event = {"event_type": "Attack", "trigger": {"text": "war", "start": 1, "end": 2}}
    path = write("a.jsonl", [{"words": ["An", word, "rally"], "golden-event-mentions": [event]}])
    assert events(path) == [("war", "Attack", None, None)]


def test_conll_tags_with_no_prefix(write, gold, account):
    path = write(
        "a.tsv", "token\ttag\nIt\tO\nblew\tBlast\nup\tBlast\nburnt\tFire\n \tO\n#1\tFire\n"
    )
    assert gold(path) == [[("blew up", "Blast"), ("burnt #1", "Fire")]]
    assert account.summary()[1] == "2 runs of a tag with no B- or I-, read as one span"


@pytest.mark.parametrize("line", ["left 0", "New York", "left B-A O"])
def test_a_doubtful_conll_line_costs_only_its_sentence(write, gold, line):
    path = write("a.conll", f"They O\n{line}\n\nGo B-A\non O\n")
    with pytest.raises(EventDetError, match=r"a\.conll:2: "):
        gold(path)
    assert gold(path, skip_bad=True) == [[("Go", "A")]]


@pytest.mark.parametrize(
    "content", ["Police arrested him.\n", "It\tPRP\nsank\tVBD\n", "text,label\n"]
)
def test_other_text_is_not_taken_for_conll(write, gold, content):
    with pytest.raises(EventDetError, match=r"no reader knows this layout.*\"spans\""):
        gold(write("a.txt", content))


@pytest.mark.parametrize(
    "tags",
    [
        {"ner_tags": ["O", "O", "O", "B-A", "I-A", "O"]},
        {"ner_tags": [0, 0, 0, 1, 2, 0], "pos_tags": [1, 2, 3, 4, 5, 6], "chunk_tags": [1] * 6},
        {"labels": ["O", "O", "O", "A", "A", "O"], "text": SENTENCE, "tags": ["war"]},
    ],
)
def test_lists_of_tokens_and_tags(write, gold, tags):
    path = write("a.jsonl", [{"id": "7", "tokens": TOKENS, **tags}])
    assert gold(path, tag_names=("O", "B-A", "I-A")) == [[("open fire", "A")]]


@pytest.mark.parametrize(
    "content", ['"\tO\nGo\tB-A\n', '""""\tO\nGo\tB-A\n', '""""\t"O"\n"Go"\t"B-A"\n']
)
def test_conll_as_a_spreadsheet_saves_it(write, read, content):
    (document,) = read(write("a.tsv", content))
    assert (document.text, document.events[0].trigger) == ('" Go', (2, 4, "A"))


def test_token_offsets_as_a_data_frame_saves_them(write, gold):
    event = EVENT | {"trigger": {"start": 3.0, "end": "5"}}
    path = write("a.jsonl", [ONEIE | {"event_mentions": [event]}])
    assert gold(path) == [[("open fire", "Conflict:Attack")]]


def test_an_argument_with_no_role_has_its_entitys_label(write, events):
    event = EVENT | {"arguments": [{"entity_id": "N1", "role": None}]}
    assert events(write("a.jsonl", [ONEIE | {"event_mentions": [event]}]))[0][3] == [
        ("PER", "Troops")
    ]


def test_tags_have_to_match_their_tokens(write, gold):
    with pytest.raises(EventDetError, match="'tags' has 2 tags for 6 tokens"):
        gold(write("a.jsonl", [{"tokens": TOKENS, "tags": ["O", "B-A"]}]))


def test_a_list_of_tokens_is_text_to_read(write):
    assert list(read_texts(write("a.jsonl", [{"tokens": ["Go", "!"], "tags": [3, 0]}]))) == ["Go !"]


@pytest.mark.parametrize(
    ("tags", "label"),
    [("B I B", "Event"), ("B_A I_A B_A", "A"), ("b-A i-A b-A", "A"), ("A-B A-I A-B", "A")],
)
def test_other_spellings_of_bio_tags(write, gold, tags, label):
    words, tags = ["open", "fire", "hit", "it"], [*tags.split(), "O"]
    rows = "".join(f"{word} {tag}\n" for word, tag in zip(words, tags, strict=True))
    for path in write("a.conll", rows), write("a.jsonl", [{"tokens": words, "tags": tags}]):
        assert gold(path) == [[("open fire", label), ("hit", label)]]


def test_label_studios_conll_has_spaces_in_labels_and_no_documents(write, read):
    rows = "-DOCSTART- -X- O\nFloods -X- _ B-Natural disaster\n\nCalm -X- _ O\n"
    first, second = read(write("a.conll", rows))
    assert first.events[0].trigger == (0, 6, "Natural disaster")
    assert first.fields == second.fields == {}


def test_conll_with_notes_after_its_tags(write, gold):
    rows = "# text = It sank\n1\tIt\tO\t-\t-\n2\tsank\tB-Accident\t-\tchecked\n"
    assert gold(write("a.iob2", rows)) == [[("sank", "Accident")]]


def test_quoted_spans_beside_the_tags_do_not_hide_them(write, gold):
    record = {"tokens": ["It", "sank"], "ner_tags": ["O", "B-A"], "spans": ["A: sank"]}
    assert gold(write("a.jsonl", [record])) == [[("sank", "A")]]


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ({"tags": ["0", "B-A"]}, "has '0' for a tag"),
        ({"ner_tags": [0, 1], "fine_ner_tags": [0, 2]}, "can name only one list"),
    ],
)
def test_doubtful_lists_of_tags(write, gold, tags, message):
    with pytest.raises(EventDetError, match=message):
        gold(write("a.jsonl", [{"tokens": ["It", "sank"], **tags}]), tag_names=("O", "A", "B-C"))


def test_hugging_faces_parquet_names_its_own_tags(tmp_path, gold):
    features = {"ner_tags": {"feature": {"names": ["O", "B-A"], "_type": "ClassLabel"}}}
    table = pyarrow.table(
        {"tokens": [["It", "sank"]], "ner_tags": [[0, 1]]},
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert gold(tmp_path / "a.parquet") == [[("sank", "A")]]


def test_annotators_copies_of_a_tagged_sentence(write, gold):
    tags = {"a": ["B-A", "O"], "b": ["O", "B-A"], "c": ["O", "B-A"]}
    records = [{"sentence": ["It", "sank"], "tags": tags[name], "annotator": name} for name in tags]
    assert gold(write("a.jsonl", records)) == [[("sank", "A")]]
