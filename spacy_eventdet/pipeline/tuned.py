"""What the two trained components share: a calibrated threshold, and batches of bounded size."""

from collections.abc import Iterable, Iterator

from spacy import util
from spacy.tokens import Doc

from ..batching import TOKENS_PER_BATCH, batch_by_length
from ..data.document import Record
from ..errors import EventDetError
from ..scoring.calibration import Tuning
from .saving import SavedPipe


class TunedPipe(SavedPipe):
    """Its `set_annotations` takes a `threshold`."""

    cfg: Record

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
