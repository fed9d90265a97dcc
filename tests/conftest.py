import gc
import os
import runpy
import string
import sys
from pathlib import Path

# Small products gain nothing from threads, which spin while they wait.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# With torch and Spark loaded, each full collection has millions of objects to visit.
gc.set_threshold(100_000)

import pytest
import spacy
from spacy.training import Example
from thinc.api import fix_random_seed

from spacy_eventdet.data.codec import set_events
from spacy_eventdet.data.document import ArgumentRecord, EventRecord

ROOT = Path(__file__).parents[1]

# Triggers are written [text|Type].
STORIES = [
    "Troops [attacked|Attack] the town.",
    "The army [attacked|Attack] at dawn and the guards [fled|Escape].",
    "Two prisoners [broke out|Escape] on Monday.",
    "Rebels [bombed|Attack] a bridge.",
    "The town has a bridge.",
    "Residents [fled|Escape] after the [bombing|Attack].",
]


def parse_story(nlp, story, **coverage):
    text, triggers = "", []
    for part in story.replace("]", "[").split("["):
        words, _, label = part.partition("|")
        if label:
            triggers.append(EventRecord(len(text), len(text) + len(words), label))
        text += words
    gold = nlp.make_doc(text)
    set_events(gold, triggers, **coverage)
    return Example(nlp.make_doc(text), gold)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI installs everything, so a skip there would hide a test."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report


@pytest.fixture
def run_module(monkeypatch):
    """`python -m` in this process, which saves importing spaCy and torch again."""

    def run_module(module, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "argv", [module, *arguments])
            patch.setattr(sys, "path", list(sys.path))
            try:
                runpy.run_module(module, run_name="__main__")
            except SystemExit as stop:
                assert not stop.code

    return run_module


@pytest.fixture(autouse=True)
def seeded():
    fix_random_seed(0)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def make_examples():
    return lambda nlp, stories=STORIES, **kw: [parse_story(nlp, story, **kw) for story in stories]


@pytest.fixture(scope="session")
def english():
    pytest.importorskip("en_core_web_sm")
    return lambda: spacy.load("en_core_web_sm")


def _tiny_transformer(folder, family):
    """A random two-layer model whose pieces are mostly letters, so words have several."""
    transformers = pytest.importorskip("transformers")
    pytest.importorskip("spacy_transformers")
    characters = [*string.ascii_letters, *string.digits, *string.punctuation]
    if family == "Bert":
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "attack", "##ed"]
        pieces += characters + [f"##{character}" for character in characters]
        extra = {}
    else:
        pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "Ġ", "ed", *characters]
        extra = {"merges": [("e", "d")]}
    vocab = {piece: i for i, piece in enumerate(pieces)}
    tokenizer = getattr(transformers, f"{family}Tokenizer")(vocab=vocab, **extra)
    config = getattr(transformers, f"{family}Config")(
        vocab_size=len(vocab),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=66,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    fix_random_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return _tiny_transformer(tmp_path_factory.mktemp("bert"), "Bert")


@pytest.fixture(scope="session")
def tiny_roberta(tmp_path_factory):
    return _tiny_transformer(tmp_path_factory.mktemp("roberta"), "Roberta")


@pytest.fixture(scope="session")
def make_detector(request, make_examples):
    """A new pipeline, initialised on the stories, with the named kind of encoder."""

    def make(encoder="fast", **config):
        if encoder == "fast":
            settings = {"width": 32, "neighbour_width": 16, "word_width": 32}
        else:
            settings = {
                "@architectures": "spacy_eventdet.TransformerEncoder.v1",
                "name": request.getfixturevalue(f"tiny_{encoder}"),
                "learn_rate_scale": 0.3,
                "mixed_precision": False,
            }
        nlp = spacy.blank("en")
        config = {"pretrained": None, "model": {"encoder": settings}, **config}
        detector = nlp.add_pipe("event_detector", config=config)
        examples = make_examples(nlp)
        nlp.initialize(lambda: examples)
        return nlp, detector, examples

    return make


@pytest.fixture(scope="session")
def word_tables(tmp_path_factory):
    """Vectors and topics in word2vec's text format, as config overrides."""
    pytest.importorskip("gensim")
    folder = tmp_path_factory.mktemp("tables")
    (folder / "word_vectors").write_text("3 4\nattacked 1 0 0 2\nthe 0 1 0 0\nTown 0 0 3 1\n")
    (folder / "topics").write_text("2 2\nattacked 0.9 0.1\ntown 0.25 0.75\n")
    return {f"paths.{name}": str(folder / name) for name in ("word_vectors", "topics")}


# The trigger, its factuality, and each role's words.
DESCRIBED = [
    ("Troops attacked the town.", "attacked", "actual", {"who": "Troops", "what": "the town"}),
    ("Rebels did not bomb a bridge.", "bomb", "negated", {"who": "Rebels", "what": "a bridge"}),
    ("It rained. The guards may flee.", "flee", "possible", {"who": "The guards"}),
    ("A bridge was hit by the army.", "hit", "actual", {"who": "the army", "what": "A bridge"}),
    ("No town was attacked.", "attacked", "negated", {"what": "No town"}),
]


@pytest.fixture(scope="session")
def make_described():
    """Examples with arguments and factuality, whose predicted side has the triggers."""

    def make(nlp, stories=DESCRIBED):
        examples = []
        for text, trigger, factuality, roles in stories:
            places = {words: (text.index(words), text.index(words) + len(words))
                      for words in (trigger, *(roles or {}).values())}  # fmt: skip
            arguments = roles and tuple(ArgumentRecord(*places[w], r) for r, w in roles.items())
            event = EventRecord(*places[trigger], "Event")
            example = Example(nlp.make_doc(text), nlp.make_doc(text))
            set_events(example.x, [event])
            set_events(example.y, [event._replace(factuality=factuality, arguments=arguments)])
            examples.append(example)
        return examples

    return make


@pytest.fixture(scope="session")
def make_details(make_described):
    """A new pipeline of one small `event_details`, initialised on those examples."""

    def make(stories=DESCRIBED):
        nlp, encoder = spacy.blank("en"), {"width": 16, "neighbour_width": 8, "word_width": 16}
        config = {"pretrained": None, "model": {"width": 32, "encoder": encoder}}
        details = nlp.add_pipe("event_details", config=config)
        examples = make_described(nlp, stories)
        nlp.initialize(lambda: examples)
        return nlp, details, examples

    return make
