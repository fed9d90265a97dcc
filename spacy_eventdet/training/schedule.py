"""The learning-rate schedule of the shipped configs."""

from collections.abc import Iterable
from itertools import islice

from thinc.api import warmup_linear


def rise_and_fall(peak: float, warmup_steps: int, total_steps: int) -> Iterable[float]:
    """thinc's `warmup_linear` without its first rate, which is 0.

    `nlp.update` never steps a schedule, so a loaded pipeline would learn nothing from it.
    """
    yield from islice(warmup_linear(peak, warmup_steps, total_steps), 1, None)
