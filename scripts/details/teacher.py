"""Train a teacher of the `general` details: on all the data, and then without PropBank.

PropBank gives a predicate only its own dependants, where the labelling guide also wants the place
and time that hold for it.
"""

from pathlib import Path

import typer
from spacy.language import Language
from spacy.util import load_config

from spacy_eventdet.training import loop
from spacy_eventdet.training.config import find_config

WRITTEN = sorted((Path(__file__).parents[2] / "assets" / "news").glob("written*.jsonl"))


def main(corpus: Path, output: Path, seed: int = 0, steps: int = 3000, gpu_id: int = -1) -> None:
    news = corpus / "news"
    ours = [
        news / "train.jsonl",
        news / "other-train.jsonl",
        *WRITTEN,
        corpus / "details/uds.jsonl",
    ]
    settings = {
        "paths.dev": [str(news / "dev.jsonl"), str(news / "other-dev.jsonl")],
        "system.seed": seed,
        "components.event_details.pretrained": "encoder",
        "training.batcher.size": 1000,
        "training.dropout": 0.2,
    }
    first = _start([*ours, corpus / "details/propbank.jsonl"], steps * 2 // 3, settings, gpu_id)
    loop.run(first, gpu_id)
    second = _start(ours, steps, settings, gpu_id)
    second.get_pipe("event_details").from_bytes(first.get_pipe("event_details").to_bytes())
    output.mkdir(parents=True, exist_ok=True)
    loop.run(second, gpu_id, output)


def _start(files: list[Path], steps: int, settings: dict, gpu_id: int) -> Language:
    overrides = {
        "paths.train": [str(file) for file in files],
        "training.max_steps": steps - steps % 2,
        "training.eval_frequency": steps // 2,
        **settings,
    }
    nlp = loop.start(load_config(find_config("details"), overrides=overrides), gpu_id, scores=True)
    # That stands for any type, so it gets the vector of the types that the model does not know.
    del nlp.get_pipe("event_details").model.get_ref("marks").attrs["type_rows"]["Event"]
    return nlp


if __name__ == "__main__":
    typer.run(main)
