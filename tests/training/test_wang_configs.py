"""The biomedical representation, from raw text and labels to a pipeline that needs no gensim."""

import io
import subprocess
import sys

import numpy
import pytest
import spacy
import srsly
from spacy.tokens import Doc
from spacy.training.initialize import init_nlp
from spacy.training.loop import train

from spacy_eventdet import EventDetError
from spacy_eventdet.cli import main
from spacy_eventdet.encoders.wang.word_table import WordTable
from spacy_eventdet.training.config import find_config, make_config
from spacy_eventdet.training.dependency_vectors import parse_contexts

ENCODER = "components.event_detector.model.encoder"
# Only the entity's type tells the two events apart.
TYPES = {"Cell": "Cell_proliferation", "Organ": "Growth"}


def record(entity_type):
    return {
        "text": "It blocks growth of zorp.",
        "spans": [{"start": 10, "end": 16, "label": TYPES[entity_type]}] if entity_type else [],
        "entities": [{"start": 20, "end": 24, "label": entity_type}] if entity_type else [],
    }


@pytest.fixture
def labelled(tmp_path, english):
    srsly.write_jsonl(tmp_path / "labelled.jsonl", map(record, ["Cell", "Organ", None] * 4))
    return str(tmp_path / "labelled.jsonl")


def load_config(name, labelled, steps=60, **overrides):
    settings = {"paths.train": labelled, "paths.dev": labelled, "training.max_steps": steps}
    settings["training.eval_frequency"] = steps
    return spacy.util.load_config(find_config(name), overrides={**settings, **overrides})


def add_ruler(config, tmp_path):
    rules = spacy.blank("en")
    rules.add_pipe("entity_ruler", "ruler").add_patterns([{"label": "Cell", "pattern": "zorp"}])
    rules.to_disk(tmp_path / "rules")
    config["nlp"]["pipeline"].insert(3, "ruler")
    config["components"]["ruler"] = {"source": str(tmp_path / "rules")}


def test_from_the_command_line_to_a_pipeline_without_gensim(labelled, word_tables, tmp_path):
    overrides = {**word_tables, f"{ENCODER}.distance.entity_types": "true"}
    overrides.update({"training.max_steps": "60", f"{ENCODER}.pos": "null"})
    arguments = [part for name, value in overrides.items() for part in (f"--{name}", value)]
    model = str(tmp_path / "model")
    with pytest.raises(SystemExit, match="0"):
        main(["train", labelled, "--dev", labelled, "--config", "wang", "-o", model, *arguments])
    layers = {node.name for node in spacy.load(model).get_pipe("event_detector").model.walk()}
    assert "entity_distance" in layers
    assert "pos_embed" not in layers

    script = "import sys; sys.modules['gensim'] = None; from spacy_eventdet.cli import main; main()"
    command = [sys.executable, "-c", script, "detect", labelled, "--model", model]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    found = [[span["label"] for span in srsly.json_loads(line)["spans"]] for line in lines]
    assert found[:3] == [["Cell_proliferation"], ["Growth"], []]
    with pytest.raises(EventDetError, match="needs entities"):
        spacy.load(model)("It blocks growth of zorp.")
    with pytest.raises(EventDetError, match="Only one of --base"):
        make_config("fast", {}, n_words=1, base=model)


def test_a_parsers_static_vectors_come_along(labelled, word_tables, english, tmp_path):
    parser = english()
    parser.vocab.set_vector("zorp", numpy.ones(4, dtype="float32"))
    parser.to_disk(tmp_path / "parser")
    config = load_config(
        "wang", labelled, **word_tables, **{"paths.parser": str(tmp_path / "parser")}
    )
    assert init_nlp(config).vocab.get_vector("zorp").tolist() == [1, 1, 1, 1]


def test_training_names_what_is_missing(labelled, word_tables, files):
    for path, changes, message in [
        (labelled, {"corpora.train.annotate": False}, "needs a tagger.*annotate = true"),
        (str(files[0]), {}, "needs entities"),
    ]:
        with pytest.raises(EventDetError, match=message):
            train(
                init_nlp(load_config("wang", path, **word_tables, **changes)), stdout=io.StringIO()
            )


@pytest.mark.parametrize("context", ["transformer", "fast"])
def test_ekd_with_the_features_beside_another_encoder(
    labelled, word_tables, files, tiny_bert, tmp_path, context
):
    settings = {
        "paths.topics": word_tables["paths.topics"],
        "paths.transformer": tiny_bert,
        "paths.unlabelled": str(files[1]),
        "training.before_update.marker_warmup_steps": 1,
        "training.optimizer.learn_rate.peak": 0.01,
        "training.optimizer.learn_rate.warmup_steps": 5,
    }
    config = load_config("wang-transformer", labelled, 40, **settings)
    if context == "fast":
        detector = config["components"]["event_detector"]
        detector["model"]["encoder"]["context"] = {
            "@architectures": "spacy_eventdet.FastEncoder.v1"
        }
        detector["pretrained"] = "general"
    with pytest.raises(EventDetError, match=r"needs entities.*(Rebels|Zorp|crew)"):
        train(init_nlp(config), stdout=io.StringIO())

    add_ruler(config, tmp_path)
    nlp = init_nlp(config)
    if context == "fast":
        general = spacy.blank("en").add_pipe("event_detector")
        docs = [general(nlp.make_doc("Troops attacked."))]
        own = nlp.get_pipe("event_detector").model.get_ref("tok2vec").get_ref("context")
        numpy.testing.assert_array_equal(
            own.predict(docs), general.model.get_ref("tok2vec").predict(docs)
        )
    train(nlp, tmp_path, stdout=io.StringIO())
    texts = ["It blocks growth of zorp.", "It blocks growth of it.", "", " ", "😀", "x" * 50_000]
    docs = spacy.load(tmp_path / "model-last").pipe(texts)
    assert [[event.type for event in doc._.events] for doc in docs][:4] == [
        *(["Cell_proliferation"], [], [], [])
    ]


@pytest.mark.parametrize(
    ("heads", "deps", "label"),
    [
        ([1, 1, 1, 2, 3, 1], ["nsubj", "ROOT", "dobj", "prep", "pobj", "punct"], "prep_in"),
        ([1, 1, 1, 4, 2, 1], ["nsubj", "ROOT", "dobj", "case", "nmod", "punct"], "nmod_in"),
    ],
)
def test_contexts_are_typed_arcs_with_prepositions_folded(heads, deps, label):
    words = ["It", "inhibits", "growth", "in", "mice", "."]
    doc = Doc(spacy.blank("en").vocab, words, heads=heads, deps=deps)
    assert list(parse_contexts(doc)) == [
        ("inhibits", "it/nsubj"),
        ("it", "inhibits/nsubj-1"),
        ("inhibits", "growth/dobj"),
        ("growth", "inhibits/dobj-1"),
        ("growth", f"mice/{label}"),
        ("mice", f"growth/{label}-1"),
    ]


def test_vectors_and_topics_group_words_that_are_used_alike(english, word_tables, tmp_path, capsys):
    fields = [
        (["drug", "toxin"], ["inhibits", "blocks"], ["growth", "migration"]),
        (["doctor", "nurse"], ["visits", "treats"], ["patients", "children"]),
    ]
    lines = [f"The {a} {b} {c}." for x, y, z in fields for a in x for b in y for c in z]
    (tmp_path / "raw.txt").write_text("\n\n".join(lines * 5))

    def run(command, output, *options):
        with pytest.raises(SystemExit) as stop:
            main([command, str(tmp_path / "raw.txt"), "-o", str(tmp_path / output), *options])
        return stop.value.code

    def similarities(name, *words):
        vectors = WordTable.read(tmp_path / name, "").look_up(words)
        vectors /= numpy.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors[1:] @ vectors[0]

    assert run("vectors", "v.bin", "--width", "8", "--epochs", "300") == 0
    # A linear window would put "inhibits" near the words beside it.
    assert similarities("v.bin", "inhibits", "blocks", "growth", "drug", "treats").argmax() == 0
    assert run("topics", "t.txt.gz", "--n-topics", "2", "--epochs", "20") == 0
    assert similarities("t.txt.gz", "inhibits", "growth", "treats").round().tolist() == [1, 0]

    assert run("topics", "t.txt.gz") == 1
    assert run("vectors", "other", "--parser", "blank:en") == 1
    assert "exists" in (errors := capsys.readouterr().err)
    assert "has no parser" in errors
