"""What the two trained components share: shipped weights, a threshold and bounded batches."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from spacy import util
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..batching import TOKENS_PER_BATCH, batch_by_length
from ..data.document import Record
from ..errors import EventDetError
from ..scoring.calibration import Tuning
from ..shipped import has_labels
from .notices import Source
from .saving import SavedPipe


class TunedPipe(SavedPipe):
    """A subclass gives `_load_shipped` and `_is_trained`, and `set_annotations` a `threshold`."""

    cfg: Record
    # Ends the sentence "Train it ...".
    _how_to_train: str

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        cfg: Record,
        *,
        pretrained: str | None,
        threshold: float | None,
        spans_key: str,
        scorer: Callable | None,
    ) -> None:
        self.vocab, self.model, self.name, self.cfg = vocab, model, name, cfg
        self.scorer = scorer
        # The user's settings stay out of `cfg`, which loading overwrites.
        self.threshold, self.spans_key = threshold, spans_key
        self._note_config()
        self._pretrained = pretrained
        # `spacy.load` brings weights of its own next, so it is too early to complain.
        with suppress(EventDetError):
            self._load_pretrained()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    @property
    def threshold(self) -> float:
        """The lowest score that is reported: the user's, or else the tuned one."""
        return self.tuning.threshold if self._threshold is None else self._threshold

    @threshold.setter
    def threshold(self, value: float | None) -> None:
        if value is not None and not 0 <= value <= 1:
            raise EventDetError(f"The threshold is {value}: give a number from 0 to 1.")
        self._threshold = value

    @property
    def tuning(self) -> Tuning:
        return Tuning(tuple(self.cfg["calibration"]), self.cfg["threshold"])

    @tuning.setter
    def tuning(self, tuning: Tuning) -> None:
        self.cfg.update(calibration=list(tuning.calibration), threshold=tuning.threshold)

    def pipe(
        self, stream: Iterable[Doc], *, batch_size: int = 128, threshold: float | None = None
    ) -> Iterator[Doc]:
        for batch in util.minibatch(stream, batch_size):
            # Memory follows the number of tokens, not of Docs.
            for docs in batch_by_length(batch, TOKENS_PER_BATCH):
                try:
                    self.set_annotations(docs, self.predict(docs), threshold=threshold)  # type: ignore[call-arg]
                except Exception as error:
                    self.get_error_handler()(self.name, self, docs, error)  # type: ignore[call-arg]
                else:
                    yield from docs

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return super().score(examples, **{"spans_key": self.spans_key, **kwargs})

    @property
    def _is_trained(self) -> bool:
        raise NotImplementedError

    def _load_shipped(self, name: str) -> None:
        raise NotImplementedError

    def _load_pretrained(self) -> None:
        if has_labels(self._pretrained):
            self._load_shipped(self._pretrained)

    def _require_trained(self) -> None:
        if not self._is_trained:
            self._load_pretrained()  # to say why it did not load
            raise EventDetError(
                f"'{self.name}' has no trained model: train it {self._how_to_train}, or set "
                'pretrained = "general".'
            )

    def _settings(self) -> Record:
        return {"threshold": self._threshold, "spans_key": self.spans_key}

    def _sources(self) -> list[Source]:
        return self.cfg["sources"]
