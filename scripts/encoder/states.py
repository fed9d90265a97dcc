"""A small transformer's hidden states for the first of the parsed text, to pretrain on."""

from pathlib import Path

import numpy
import spacy
import typer
from spacy.tokens import DocBin
from tqdm import tqdm

from spacy_eventdet.encoders.reading import read_words
from spacy_eventdet.encoders.transformer.encoder import build_transformer_encoder
from spacy_eventdet.formats.files import replacing

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# The last layers were tuned to describe the whole sentence, and say less about each word.
_LAYERS = 4
_WIDTH = 128


def main(folder: Path, n_files: int = 5) -> None:
    encoder = build_transformer_encoder(MODEL, transformer_config={"num_hidden_layers": _LAYERS})
    encoder.initialize()
    axes = mean = None
    for file in tqdm(sorted((folder / "parsed").glob("*.spacy"))[:n_files]):
        docs = list(DocBin().from_disk(file).get_docs(spacy.blank("en").vocab))
        states = numpy.concatenate(encoder.predict(docs))[read_words(docs).tokens]
        if axes is None:
            mean = states.mean(axis=0)
            variances, axes = numpy.linalg.eigh(numpy.cov(states.T))
            # Halfway to equal variances, so that the few largest axes do not drown the rest.
            axes = axes[:, -_WIDTH:] / variances[-_WIDTH:] ** 0.25
            axes /= ((states - mean) @ axes).std()
        with replacing(folder / "states" / f"{file.stem}.npy") as draft, draft.open("wb") as stream:
            numpy.save(stream, ((states - mean) @ axes).astype("float16"))


if __name__ == "__main__":
    typer.run(main)
