"""Trigger F1 on MLEE's 19 types, with its gold entities: the features, the encoders and the peers.

Each model learns from train and devel, and is scored on test at its last step. With --devel it
learns from train and is scored on devel, which is how the settings were chosen. FOLDER holds what
the `mlee` workflow's earlier steps made. Finished runs are kept there, so the command can be
stopped and run again.
"""

import re
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import spacy
import stock
import typer
from runs import kept, percent, score_lookup, train_to_last_step
from thinc.api import Config

from spacy_eventdet.formats import read_gold, read_labelled
from spacy_eventdet.loading import get_detector
from spacy_eventdet.report.evaluation import Evaluation
from spacy_eventdet.training.config import make_config

# No data is left to tune on, so this was chosen on devel.
THRESHOLD = 0.45
ENCODER = "components.event_detector.model.encoder"
PRETRAINED = "components.event_detector.pretrained"
FAST = {
    f"{ENCODER}.context": {"@architectures": "spacy_eventdet.FastEncoder.v1"},
    f"{ENCODER}.keep_context": True,
    f"{ENCODER}.distance.entity_types": True,
}
SMALL = {
    "paths.transformer": "sentence-transformers/all-MiniLM-L6-v2",
    f"{ENCODER}.context.learn_rate_scale": 0.15,
}


class Row(NamedTuple):
    config: str
    overrides: dict[str, Any]
    n_seeds: int = 3
    ekd: bool = False
    # Start from the transformer as it is after learning Cancer Genetics.
    after_cancer_genetics: bool = False


def without(*features: str) -> dict[str, None]:
    return {f"{ENCODER}.{feature}": None for feature in features}


ROWS = {
    "Context": Row("wang", without("topic", "pos", "distance")),
    "+ topic": Row("wang", without("pos", "distance")),
    "+ POS": Row("wang", without("distance")),
    "+ distance: Wang et al.'s model": Row("wang", {}),
    "Wang et al.'s model, with spaCy's tokens": Row(
        "wang", {"initialize.components.event_detector.split_tokens": False}
    ),
    "Wang et al.'s model, with entity types": Row(
        "wang", {f"{ENCODER}.distance.entity_types": True}
    ),
    "Fast": Row("fast", {}),
    "Fast, after Cancer Genetics": Row("fast", {PRETRAINED: "biomedical"}),
    "Fast, with the features": Row("wang", FAST | {PRETRAINED: "general"}),
    "Fast, with the features, after Cancer Genetics": Row(
        "wang", FAST | {PRETRAINED: "biomedical"}
    ),
    "MiniLM, with the features": Row("wang-transformer", SMALL, 1),
    "MiniLM, with the features and EKD": Row("wang-transformer", SMALL, 1, ekd=True),
    "RoBERTa-base, with the features": Row("wang-transformer", {}, 1),
    "RoBERTa-base, with the features, after Cancer Genetics": Row(
        "wang-transformer", {}, 1, after_cancer_genetics=True
    ),
}


class Files(NamedTuple):
    folder: Path
    train: Path
    scored: Path
    pubmed: Path
    cancer_genetics_model: Path


def configure(row: Row, files: Files, seed: int) -> Config:
    n_words = sum(map(len, read_labelled(files.train, spacy.blank("en"))))
    overrides = {
        "system.seed": seed,
        "paths.train": str(files.train),
        # spaCy's loop evaluates at step 0, but no checkpoint is chosen.
        "paths.dev": str(files.folder / "data" / "devel.spacy"),
    }
    if row.config != "fast":
        overrides["paths.topics"] = str(files.folder / "topics.bin")
    if row.config == "wang":
        overrides["paths.word_vectors"] = str(files.folder / "vectors.bin")
    if row.after_cancer_genetics:
        overrides["paths.transformer"] = export_transformer(files)
    unlabelled = [files.pubmed] if row.ekd else None
    config = make_config(
        row.config, overrides | row.overrides, n_words=n_words, unlabelled=unlabelled
    )
    if row.ekd:
        # So that this row has no more labelled steps than the others.
        config["training"]["before_update"]["labels_first"] = False
        # The raw text gets its entities from a model. Labelled documents keep their gold ones.
        config["nlp"]["pipeline"].insert(3, "ner")
        config["training"]["frozen_components"].append("ner")
        source = str(files.folder / "entities" / "model-best")
        config["components"]["ner"] = {"source": source, "replace_listeners": ["model.tok2vec"]}
    return config


def export_transformer(files: Files) -> str:
    folder = files.folder / "cancer-genetics-transformer"
    nlp = spacy.load(files.cancer_genetics_model)
    seen = {doc.user_data["id"] for doc in read_labelled(Path(nlp.config["paths"]["train"]), nlp)}
    if shared := seen & {doc.user_data["id"] for doc in read_labelled(files.scored, nlp)}:
        raise SystemExit(f"Remove {sorted(shared)} from Cancer Genetics: MLEE tests on them.")
    model = get_detector(nlp).model
    (shim,) = [shim for node in model.walk() for shim in node.shims]
    shim.transformer.save_pretrained(folder)
    shim.tokenizer.save_pretrained(folder)
    return str(folder)


def run(row: Row, files: Files, gpu_id: int, seed: int) -> dict[str, Any]:
    nlp = train_to_last_step(configure(row, files, seed), gpu_id)
    get_detector(nlp).threshold = THRESHOLD
    return Evaluation(nlp, read_gold(files.scored)).scores()


def run_stock(files: Files, gpu_id: int) -> dict[str, Any]:
    output = files.folder / f"stock-{files.scored.stem}"
    stock.main(
        files.train, files.folder / "data" / "devel.spacy", output, max_steps=2000, gpu_id=gpu_id
    )
    return stock.score(output / "model-last", files.scored)


def main(
    folder: Path,
    pubmed: Path,
    cancer_genetics_model: Path,
    devel: bool = False,
    rows: str = "",
    gpu_id: int = -1,
) -> None:
    """--rows is a regular expression that picks some of the table's rows."""
    data = folder / "data"
    train, scored = (
        (data / "train.spacy", data / "devel.spacy") if devel else (data, folder / "test.spacy")
    )
    files = Files(folder, train, scored, pubmed, cancer_genetics_model)
    jobs: dict[str, list[Any]] = {
        "Look-up": [partial(score_lookup, train, scored)],
        "Stock ner": [partial(run_stock, files, gpu_id)],
    }
    for name, row in ROWS.items():
        # Cancer Genetics has most of MLEE's devel documents.
        if not (devel and "Cancer Genetics" in name):
            jobs[name] = [partial(run, row, files, gpu_id, seed) for seed in range(row.n_seeds)]
    lines = [f"| {scored.stem} | P | R | F1 |", "|---|---|---|---|"]
    for name, seeds in jobs.items():
        if re.search(rows, name):
            stem = "-".join(re.findall(r"\w+", name))
            results = folder / "results" / scored.stem
            runs = [kept(results / f"{stem}-{n}.json", job) for n, job in enumerate(seeds)]
            cells = (percent([scores[key] for scores in runs]) for key in "prf")
            lines.append(f"| {name} | {' | '.join(cells)} |")
    print(*lines, sep="\n")


if __name__ == "__main__":
    typer.run(main)
