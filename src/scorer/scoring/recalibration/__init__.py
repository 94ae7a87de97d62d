"""Repairing a model's probabilities: fitting a recalibration, judging it, and applying it."""

from scorer.scoring.recalibration.calibration import Calibration
from scorer.scoring.recalibration.walk_forward import fit

__all__ = ["Calibration", "fit"]
