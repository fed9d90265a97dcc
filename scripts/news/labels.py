"""The committed labels, which point into the corpora: adding to them, and joining the text."""

import sys
from collections import defaultdict
from pathlib import Path

import srsly
import typer
from sources import ASSETS, checksum, read_articles, split_of

SPLITS = ("train", "dev", "test")
# Events of other types, of which only the details are labelled. Every tenth sentence is for dev.
OTHER = ASSETS / "labels" / "other.jsonl"

app = typer.Typer()


@app.command()
def add(batches: list[Path]) -> None:
    """Add the output of quotes.py, without its text. A sentence that is there is replaced."""
    files = {split: ASSETS / "labels" / f"{split}.jsonl" for split in SPLITS}
    by_split: dict[str, dict[tuple, dict]] = defaultdict(dict)
    for file in [*filter(Path.exists, files.values()), *batches]:
        for record in srsly.read_jsonl(file):
            record.pop("text", None)
            place = record["source"], record["article"], record["start"]
            by_split[split_of(*place[:2])][place] = record
    for split, records in by_split.items():
        srsly.write_jsonl(files[split], (records[place] for place in sorted(records)))
        print(f"{split}: {len(records):,} sentences")


@app.command()
def set_other(batches: list[Path]) -> None:
    """The same for all the batches of draw_other.py."""
    records = (record for file in batches for record in srsly.read_jsonl(file))
    srsly.write_jsonl(OTHER, ({k: v for k, v in r.items() if k != "text"} for r in records))


@app.command()
def join(corpora: Path, output: Path) -> None:
    """Write each file of labels with its text, in our JSONL layout."""
    output.mkdir(parents=True, exist_ok=True)
    for split in SPLITS:
        labels = srsly.read_jsonl(ASSETS / "labels" / f"{split}.jsonl")
        srsly.write_jsonl(output / f"{split}.jsonl", [_with_text(corpora, r) for r in labels])
    other = [_with_text(corpora, r) for r in srsly.read_jsonl(OTHER)]
    srsly.write_jsonl(output / "other-dev.jsonl", other[::10])
    del other[::10]
    srsly.write_jsonl(output / "other-train.jsonl", other)


@app.command()
def raw(corpora: Path, output: Path, sources: list[str]) -> None:
    """Write the articles that are free to train on: all but those set aside for dev and test."""
    articles = (
        {"id": f"{source}/{article}", "text": text}
        for source in sources
        for article, text in read_articles(corpora, source).items()
        if split_of(source, article) == "train"
    )
    srsly.write_jsonl(output, articles)


def _with_text(corpora: Path, label: dict) -> dict:
    article = f"{label['source']}/{label['article']}"
    text = read_articles(corpora, label["source"]).get(label["article"], "")
    text = text[label["start"] : label["end"]]
    if checksum(text) != label["checksum"]:
        sys.exit(f"{article} lacks the sentence that was labelled at {label['start']}.")
    return {
        "id": f"{article}:{label['start']}",
        "doc_id": article,
        "text": text,
        "spans": label["spans"],
    }


if __name__ == "__main__":
    app()
