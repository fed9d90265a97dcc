"""Train on a GPU, and get the same events from the saved pipeline there and on the CPU."""

import subprocess
import sys

import pytest
import srsly
from thinc.compat import has_cupy_gpu

pytestmark = pytest.mark.skipif(not has_cupy_gpu, reason="needs a GPU and cupy")

TEXT = "Troops attacked the town."
DETECT = """
import sys, spacy
if sys.argv[2] == "gpu":
    spacy.require_gpu()
nlp = spacy.load(sys.argv[1])
docs = [nlp.make_doc(text) for text in ("", sys.argv[3], " ")]
for doc in docs:
    doc.ents = []
print(*(f"{e.trigger} {e.type}" for doc in nlp.pipe(docs) for e in doc._.events))
"""


def python(*arguments):
    """In a process of its own, as `require_gpu` is global."""
    result = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.mark.parametrize("config", ["fast", "transformer", "wang", "wang-transformer", "distill"])
def test_training(config, tiny_bert, word_tables, tmp_path):
    span = {"start": 7, "end": 15, "label": "Attack"}
    data, model = tmp_path / "data.jsonl", tmp_path / "model"
    srsly.write_jsonl(data, [{"text": TEXT, "spans": [span], "entities": []}] * 8)
    train = ["train", data, "--dev", data, "--config", config, "--training.max_steps", 100]
    transformer, topics = (
        ["--paths.transformer", tiny_bert],
        ["--paths.topics", word_tables["paths.topics"]],
    )
    command = {
        "fast": [*train, "--unlabelled", data],
        "transformer": [*train, *transformer, "--unlabelled", data],
        "wang": [*train, *topics, "--paths.word_vectors", word_tables["paths.word_vectors"]],
        "wang-transformer": [*train, *topics, *transformer],
        "distill": ["distill", "general", data, "--dev", data, "--epochs", 60],
    }[config]
    python("-m", "spacy_eventdet.cli", *command, "--output", model, "--gpu-id", 0)
    for device in "gpu", "cpu":
        assert python("-c", DETECT, model, device, TEXT) == "attacked Attack"
