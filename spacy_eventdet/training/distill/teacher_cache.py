"""A teacher's output on disk, in parts, so that it is computed once and a run can resume."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import takewhile
from pathlib import Path
from zipfile import BadZipFile

import numpy
from spacy.language import Language

from ...batching import TOKENS_PER_BATCH, batch_by_length
from ...encoders.layers import on_host, param, softmax
from ...encoders.reading import read_words
from ...encoders.types import Array
from ...formats.files import replacing
from ...loading import get_detector, run_before
from ...pipeline.event_detector import EventDetector
from ...pipeline.state import FORMAT_VERSION

# The rest of a word's probability is next to nothing.
_TOP_TAGS = 8


@dataclass(eq=False)
class CachedTeacher:
    nlp: Language
    folder: Path

    @cached_property
    def detector(self) -> EventDetector:
        return get_detector(self.nlp)

    def has(self, texts: list[str]) -> bool:
        return self._file(texts).exists()

    def top_tags(self, texts: list[str]) -> tuple[Array, Array]:
        """Each word's likeliest tags, and their probabilities."""
        file = self._file(texts)
        try:
            with numpy.load(file) as saved:
                return saved["tags"], saved["probabilities"]
        except (FileNotFoundError, EOFError, ValueError, KeyError, BadZipFile):  # or damaged
            tags, probabilities = self.label(texts)
            with replacing(file) as draft, draft.open("wb") as stream:
                numpy.savez(stream, tags=tags, probabilities=probabilities)
            return tags, probabilities

    def label(self, texts: list[str]) -> tuple[Array, Array]:
        tagger = self.detector.model
        all_tags, all_probabilities = [], []
        for docs in batch_by_length(run_before(self.nlp, self.detector, texts), TOKENS_PER_BATCH):
            for logits in self.detector.predict_logits(docs, read_words(docs)):
                probabilities = on_host(tagger, softmax(tagger, logits))
                top = min(_TOP_TAGS, probabilities.shape[1])
                tags = numpy.argpartition(probabilities, -top)[:, -top:]
                all_tags.append(tags.astype("uint16"))
                all_probabilities.append(numpy.take_along_axis(probabilities, tags, axis=1))
        return numpy.concatenate(all_tags), numpy.concatenate(all_probabilities).astype("float16")

    def _file(self, texts: list[str]) -> Path:
        # Named by all that it depends on, so that no other teacher or text can take it for theirs.
        return self.folder / f"{self._fingerprint}-{digest(chr(0).join(texts).encode())}.npz"

    @cached_property
    def _fingerprint(self) -> str:
        """No two trained models share a head, and it is far smaller than a transformer."""
        head = self.detector.model.get_ref("head")
        weights = on_host(head, param(head, "W")).tobytes()
        before = takewhile(lambda c: c is not self.detector, (c for _, c in self.nlp.pipeline))
        inputs = b"".join(c.to_bytes(exclude=["vocab"]) for c in before if hasattr(c, "to_bytes"))
        inputs += self.nlp.tokenizer.to_bytes(exclude=["vocab"])  # type: ignore[union-attr]
        return digest(
            repr((FORMAT_VERSION, self.nlp.config["components"])).encode() + weights + inputs
        )


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]
