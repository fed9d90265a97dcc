import pytest

from spacy_eventdet import EventDetError


def tsv(layers, body):
    """Cells are divided by spaces here, and by tabs in the file."""
    lines = [line.strip() for line in body.strip().splitlines()]
    lines = [line if line[:1] in "#" else line.replace(" ", "\t") + "\t" for line in lines]
    return "\n".join(["#FORMAT=WebAnno TSV 3.3", *layers, "", "", *lines, ""])


EVENT = "#T_SP=webanno.custom.Event|kind"


def test_stacked_partial_and_long_spans_after_an_emoji(write, read):
    body = r"""
        #Text=😀 Hi
        1-1 0-2 😀 _
        1-2 3-5 Hi _

        #Text=It blew
        #Text=up\tin a\\b rerun
        2-1 7-9 It _
        2-2 10-14 blew Big\_blast\|x[1]|Wind[2]
        2-3 15-17 up Big\_blast\|x[1]
        2-4 18-20 in _
        2-5 21-24 a\b _
        2-6 25-30 rerun _
        2-6.1 27-30 run Race
    """
    (document,) = read(write("a.tsv", tsv([EVENT], body)))
    assert document.text == "😀 Hi \nIt blew\nup\tin a\\b rerun"
    assert [(document.text[e.start : e.end], e.label) for e in document.events] == [
        ("blew", "Wind"),
        ("blew\nup", "Big_blast|x"),
        ("run", "Race"),
    ]


def test_relations_and_features(write, events, account):
    layers = [
        "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue",
        "#T_SP=webanno.custom.Span|comment|label|negated",
        "#T_RL=webanno.custom.Role|label|BT_webanno.custom.Span",
    ]
    body = """
        #Text=The men left Rome
        1-1 0-3 The DT *[1] Person[1] false[1] agent 1-3[0_1]
        1-2 4-7 men NNS *[1] Person[1] false[1] _ _
        1-3 8-12 left VBD unsure Travel true _ _
        1-4 13-17 Rome NNP * City false source|place 1-3|1-3
    """
    path = write("a.tsv", tsv(layers, body))
    with pytest.raises(EventDetError, match="--types City,Person,Travel"):
        events(path)
    arguments = [("agent", "The men"), ("place", "Rome"), ("source", "Rome")]
    assert events(path, types="Travel") == [("left", "Travel", "negated", arguments)]
    assert account.unread["annotations in the layer 'POS'"] == 4
    assert account.unread["attributes 'comment'"] == 1


def test_slots_and_a_layer_with_no_label(write, events):
    layers = [
        "#T_SP=webanno.custom.Entity|value",
        "#T_SP=webanno.custom.Event|ROLE_webanno.custom.Event:args_webanno.custom.Link"
        "|webanno.custom.Entity",
    ]
    body = """
        #Text=Men left New York, crying
        1-1 0-3 Men * _ _
        1-2 4-8 left _ agent;source 1-1;1-3[1]
        1-3 9-12 New City[1] _ _
        1-4 13-17 York City[1] _ _
        1-5 17-18 , _ _ _
        1-6 19-25 crying _ _ *
    """
    path = write("a.tsv", tsv(layers, body))
    with pytest.raises(EventDetError, match="--types City,Entity,Event"):
        events(path)
    assert events(path, types="Event") == [
        ("left", "Event", None, [("agent", "Men"), ("source", "New York")]),
        ("crying", "Event", None, []),
    ]


def test_an_archive_gives_the_curated_copy(write, read, tmp_path):
    for name, label in ("annotation/d.txt/a", "Walk"), ("curation/d.txt/CURATION_USER", "Travel"):
        write(f"{name}.tsv", tsv([EVENT], f"#Text=Go\n1-1 0-2 Go {label}"))
    write("annotation/d.txt/INITIAL_CAS.tsv", tsv([], "#Text=Go\n1-1 0-2 Go"))
    write("exportedproject.json", '{"name": "News"}')
    write("source/d.txt", "Go")
    assert [(d.id, d.events[0].label) for d in read(tmp_path)] == [("d", "Travel")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (tsv([EVENT], "#Text=Go on\n1-1 0-2 Go _\n1-2 3-5 up X"), "a.tsv:7: the text at 3-5"),
        (tsv([EVENT], "#Text=Go\n1-1 0-2 Go *"), "a.tsv:6: .*no label"),
        (tsv([EVENT], "#Text=Go\n1-1 0-2 Go X Y"), "a.tsv:6: .*2 annotation columns"),
        ("#FORMAT=WebAnno TSV 2\n", "Export as WebAnno TSV 3"),
    ],
)
def test_bad_files_are_named(write, read, content, message):
    with pytest.raises(EventDetError, match=message):
        read(write("a.tsv", content))


def test_a_span_listed_on_a_token_and_on_its_part_is_the_part(write, gold):
    body = "#Text=Car bombings\n1-1 0-3 Car A[1]\n1-2 4-12 bombings A[1]|B[2]\n1-2.1 4-8 bomb A[1]"
    assert gold(write("a.tsv", tsv([EVENT], body))) == [[("Car bomb", "A"), ("bombings", "B")]]
