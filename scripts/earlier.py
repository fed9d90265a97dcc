"""Save a shipped model of version 0.2 as a pipeline, to serve as a teacher.

It is a student of RoBERTa-base, and hands on what that took hours to learn. The workflows of that
version rebuild it.
"""

import subprocess
from pathlib import Path

import spacy
import srsly
import typer

from spacy_eventdet.encoders.fast.embed import fill_piece_tables

COMMIT = "f2425ee"


def main(name: str, output: Path) -> None:
    folder = f"{COMMIT}:spacy_eventdet/pretrained/{name}"
    parts = {
        part: subprocess.check_output(["git", "show", f"{folder}/{part}"])
        for part in ("cfg", "model")
    }
    nlp, encoder = spacy.blank("en"), {"width": 160, "dilations": [1, 1, 2, 4]}
    config = {"pretrained": None, "model": {"encoder": encoder}}
    detector = nlp.add_pipe("event_detector", config=config)
    fill_piece_tables(detector.from_bytes(srsly.msgpack_dumps(parts)).model)
    nlp.to_disk(output)


if __name__ == "__main__":
    typer.run(main)
