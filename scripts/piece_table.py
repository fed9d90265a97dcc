"""Build the fast encoder's frozen word-piece table from two small sentence encoders."""

from pathlib import Path

import numpy
import typer

from spacy_eventdet.encoders.fast.pieces import SPECIAL_PIECES, PieceTable
from spacy_eventdet.encoders.types import Array
from spacy_eventdet.errors import require

# Both use BERT's uncased pieces.
SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
BASE_MODEL = "sentence-transformers/all-mpnet-base-v2"


def build_table(width: int = 192) -> PieceTable:
    """The principal components of both models' embeddings and the small model's output."""
    torch = require("torch", extra="transformers")
    transformers = require("transformers", extra="transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL_MODEL)
    pieces = sorted(
        piece
        for piece in tokenizer.get_vocab()
        if (piece == "[" or not piece.startswith("[")) and not _is_foreign(piece)
    )
    small = transformers.AutoModel.from_pretrained(SMALL_MODEL)
    base = transformers.AutoModel.from_pretrained(BASE_MODEL)
    ids = tokenizer.convert_tokens_to_ids(pieces)
    base_ids = transformers.AutoTokenizer.from_pretrained(BASE_MODEL).convert_tokens_to_ids(pieces)
    alone = torch.tensor([[tokenizer.cls_token_id, i, tokenizer.sep_token_id] for i in ids])
    with torch.no_grad():
        views = [
            small.get_input_embeddings().weight[ids],
            base.get_input_embeddings().weight[base_ids],
            torch.cat([small(batch)[0].mean(dim=1) for batch in alone.split(1024)]),
        ]
    joined = numpy.hstack([_unit((view - view.mean(dim=0)).numpy()) for view in views])
    _, axes = numpy.linalg.eigh(joined.T @ joined)
    # A unit vector's values seldom pass 0.3, so this fills 8 bits.
    vectors = (400 * _unit(joined @ axes[:, -width:])).round().clip(-127, 127).astype("int8")
    blank = numpy.zeros((len(SPECIAL_PIECES), width), dtype="int8")
    return PieceTable([*SPECIAL_PIECES, *pieces], numpy.vstack([blank, vectors]))


def _is_foreign(piece: str) -> bool:
    return any(character.isalpha() and not character.isascii() for character in piece)


def _unit(vectors: Array) -> Array:
    return vectors / numpy.linalg.norm(vectors, axis=1, keepdims=True)


def main(output: Path) -> None:
    output.write_bytes(build_table().to_bytes())


if __name__ == "__main__":
    typer.run(main)
