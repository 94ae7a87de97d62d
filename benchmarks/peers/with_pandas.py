# /// script
# dependencies = ["pandas==3.1.2", "scikit-learn==1.9.1", "pyarrow==27.0.0", "numpy==2.6.0"]
# ///
"""The audit's scorecards, per model and overall, with pandas and scikit-learn. Takes a CSV, prints JSON."""

import json
import sys
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn import metrics
from sklearn.calibration import calibration_curve

sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
CLASSES = [0, 1, 2]
FORECAST = ["p_home", "p_draw", "p_away"]
ODDS = ["odds_home", "odds_draw", "odds_away"]


def card(rows: pd.DataFrame) -> dict[str, Any]:
    forecast, market = rows[FORECAST].to_numpy(), 1 / rows[ODDS].to_numpy()
    outcome, pick = rows["outcome"].to_numpy(), forecast.argmax(axis=1)
    happened = np.eye(3, dtype=int)[outcome]
    confusion = metrics.confusion_matrix(outcome, pick, labels=CLASSES)
    precision, recall, _, _ = metrics.precision_recall_fscore_support(
        outcome, pick, labels=CLASSES, zero_division=np.nan
    )
    briers = [metrics.brier_score_loss(happened[:, index], forecast[:, index]) for index in CLASSES]
    return {
        "n": len(rows),
        "fixtures": rows["match_id"].nunique(),
        "accuracy": confusion.trace() / len(rows),
        "log_loss": metrics.log_loss(outcome, forecast, labels=CLASSES),
        "brier": sum(briers),
        "rps": (briers[0] + briers[2]) / 2,
        "market": metrics.log_loss(outcome, market / market.sum(axis=1, keepdims=True), labels=CLASSES),
        "draw_emission": forecast[:, 1].mean(),
        "confusion": confusion,
        "precision": precision,
        "recall": recall,
        "class_brier": briers,
        "bins": [calibration_curve(happened[:, index], forecast[:, index], n_bins=10) for index in CLASSES],
    }


table = pd.read_csv(sys.argv[1], engine="pyarrow")
table = table[table["predicted_at"] <= table["kickoff"]]
table["outcome"] = 1 - np.sign(table["home_goals"] - table["away_goals"])
table = table[["match_id", "model", "outcome", *FORECAST, *ODDS]]
report = {"overall": card(table), "models": {model: card(rows) for model, rows in table.groupby("model")}}
json.dump(report, sys.stdout, default=np.ndarray.tolist)
