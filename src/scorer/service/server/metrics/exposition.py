"""Writing Prometheus's text format.

Models' families are built as columns: for 300 models that is many times faster than prometheus-client's
sample-by-sample writer, which the few operating metrics use.
"""

import io
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from scorer.scoring.arrays import Array

type Labels = dict[str, Sequence[str]]


class Gauge(NamedTuple):
    """One series. None is left out."""

    name: str
    help: str
    labels: Mapping[str, str]
    value: float | None


class Family(NamedTuple):
    """`values` has one axis for the models, then one for each label. NaN is left out."""

    name: str
    help: str
    values: Array
    labels: Labels


class _Collected(Collector):
    def __init__(self, families: Iterable[Metric]) -> None:
        self._families = families

    def collect(self) -> Iterable[Metric]:
        return self._families


def write_gauges(gauges: Iterable[Gauge], others: Iterable[Metric] = ()) -> bytes:
    families: dict[str, Metric] = {}
    for name, help, labels, value in gauges:
        if value is not None:
            family = families.setdefault(name, GaugeMetricFamily(f"scorer_{name}", help))
            family.add_sample(family.name, dict(labels), float(value))
    return generate_latest(_Collected([*families.values(), *others]))


def labelled(label: str, values: Iterable[str]) -> pl.Series:
    """Spell one label for each model. Such columns can be added together."""
    texts = pl.Series(list(values), dtype=pl.String)
    escaped = texts.str.replace_many(["\\", '"', "\n"], ["\\\\", '\\"', "\\n"])
    return f'{label}="' + escaped + '",' if len(texts) else texts


def write_families(prefix: str, families: Iterable[Family], model_labels: pl.Series) -> bytes:
    text = io.BytesIO()
    for name, help, values, labels in families:
        text.write(f"# HELP {prefix}{name} {help}\n# TYPE {prefix}{name} gauge\n".encode())
        pairs = [[f'{label}="{value}",' for value in choices] for label, choices in labels.items()]
        own_labels = pl.Series(["".join(combination) for combination in product(*pairs)])
        flat = values.astype(float).reshape(len(model_labels), len(own_labels))
        model, own = np.nonzero(~np.isnan(flat))
        lines = pl.DataFrame(
            {"model": model_labels.gather(model), "own": own_labels.gather(own), "value": flat[model, own]}
        )
        braced = "{" + (pl.col("model") + pl.col("own")).str.strip_suffix(",") + "}"
        series = pl.lit(prefix + name) + braced.str.strip_prefix("{}")
        lines.select(series, "value").write_csv(
            text, separator=" ", include_header=False, quote_style="never"
        )
    return text.getvalue()
