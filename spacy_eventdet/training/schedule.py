"""The learning-rate schedule of the shipped configs."""

from itertools import islice

from thinc.api import warmup_linear


def rise_and_fall(peak: float, warmup_steps: int, total_steps: int) -> list[float]:
    """thinc's `warmup_linear` without its first rate, which is 0.

    `nlp.update` never steps a schedule, so a loaded pipeline would learn nothing from that rate.
    It is a list because a generator would stop the pipeline from being pickled.
    """
    rates = warmup_linear(peak, warmup_steps, total_steps)
    return list(islice(rates, 1, max(warmup_steps, total_steps) + 2))
