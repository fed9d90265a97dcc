"""Scores that mean what they say, and the threshold on them with the best F1."""

from typing import NamedTuple

import numpy

from ..encoders.types import Array

# Slope and intercept on the log-odds (Platt scaling).
UNCALIBRATED = (1.0, 0.0)
# Keeps the fit sane on a few dozen candidates, or when all of them are right.
_PRIOR_STRENGTH = 2.0


class Tuning(NamedTuple):
    """The defaults hold until there is held-out data to fit them on."""

    calibration: tuple[float, ...] = UNCALIBRATED
    threshold: float = 0.35

    def calibrate(self, probabilities: Array) -> Array:
        slope, intercept = self.calibration
        return _sigmoid(slope * _log_odds(probabilities) + intercept)

    @classmethod
    def fit(cls, probabilities: Array, is_right: Array, n_gold: float) -> "Tuning":
        """The defaults while no candidate is right, as at the first step of training."""
        if not is_right.any():
            return cls()
        calibration = fit_calibration(probabilities, is_right)
        return cls(calibration, best_threshold(cls(calibration).calibrate(probabilities), n_gold))


def fit_calibration(probabilities: Array, is_right: Array) -> tuple[float, float]:
    """Logistic regression, by steps under a bound on the curvature, which cannot diverge."""
    features = numpy.stack([_log_odds(probabilities), numpy.ones(len(probabilities))], axis=1)
    prior = numpy.array(UNCALIBRATED)
    step = numpy.linalg.inv(features.T @ features / 4 + _PRIOR_STRENGTH * numpy.eye(2))
    weights = prior.copy()
    for _ in range(200):
        errors = _sigmoid(features @ weights) - is_right
        weights -= step @ (features.T @ errors + _PRIOR_STRENGTH * (weights - prior))
    return float(weights[0]), float(weights[1])


def best_threshold(scores: Array, n_gold: float) -> float:
    """The threshold with the best expected F1, which is steadier than the best observed one."""
    ranked = numpy.sort(scores)[::-1]
    f_scores = 2 * numpy.cumsum(ranked) / (numpy.arange(1, len(ranked) + 1) + n_gold)
    # One more event raises F1 exactly when its chance of being right exceeds half of F1.
    return round(float(f_scores.max()) / 2, 3)


def _log_odds(probabilities: Array) -> Array:
    clipped = probabilities.astype("float64").clip(1e-6, 1 - 1e-6)
    return numpy.log(clipped / (1 - clipped))


def _sigmoid(values: Array) -> Array:
    return 1 / (1 + numpy.exp(-values))
