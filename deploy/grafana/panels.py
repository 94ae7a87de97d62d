"""The few kinds of panel that the dashboards are made of."""

from collections.abc import Mapping
from string import ascii_uppercase
from typing import Any

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, table, timeseries, xychart
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models import xychart as xy
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

DATASOURCE = options.DataSourceRef(type_val="prometheus", uid="${datasource}")
Queries = Mapping[str, str]  # From a legend or a column's heading to PromQL.


def _panel[Panel: (stat.Panel, table.Panel, timeseries.Panel, xychart.Panel)](
    panel: Panel, title: str, about: str, queries: Queries, width: int, height: int = 8
) -> Panel:
    for ref_id, (legend, expr) in zip(ascii_uppercase, queries.items(), strict=False):
        query = prometheus.Dataquery().ref_id(ref_id).datasource(DATASOURCE).expr(expr)
        if isinstance(panel, timeseries.Panel):
            query.range().legend_format(legend)
        elif isinstance(panel, stat.Panel):
            query.instant().legend_format(legend)
        else:
            query.instant().format(PromQueryFormat.TABLE)
        panel.with_target(query)
    return panel.title(title).description(about).datasource(DATASOURCE).span(width).height(height)


def _transform(name: str, **settings: object) -> model.DataTransformerConfig:
    return model.DataTransformerConfig(id_val=name, options=settings)


def _one_frame(queries: Queries) -> list[model.DataTransformerConfig]:
    """Join several table queries on their labels. Grafana calls their columns "Value #A" and so on."""
    headings = {f"Value #{ref}": heading for ref, heading in zip(ascii_uppercase, queries, strict=False)}
    tidy = _transform("organize", excludeByName={"Time": True}, indexByName={}, renameByName=headings)
    return [_transform("merge"), tidy]


def _steps(base: str, above: Mapping[float, str]) -> dashboard.ThresholdsConfig:
    steps = [model.Threshold(None, base), *(model.Threshold(*step) for step in above.items())]
    return dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps)


def _legend() -> common.VizLegendOptions:
    legend = common.VizLegendOptions().show_legend(True).display_mode(options.LegendDisplayMode.LIST)
    return legend.placement(options.LegendPlacement.BOTTOM)


def field(name: str, value: object) -> model.DynamicConfigValue:
    return model.DynamicConfigValue(id_val=name, value=value)


def words(*states: tuple[str, str]) -> model.ValueMap:
    """Show the values 0, 1, 2... as a text and a colour each."""
    return model.ValueMap({str(n): model.ValueMappingResult(*state) for n, state in enumerate(states)})


def figure(
    title: str, about: str, expr: str, unit: str = "short", bad_from: float | None = None
) -> stat.Panel:
    colours = _steps("text", {}) if bad_from is None else _steps("green", {bad_from: "red"})
    return (
        _panel(stat.Panel(), title, about, {title: expr}, width=4, height=4)
        .unit(unit)
        .thresholds(colours)
        .color_mode(options.BigValueColorMode.VALUE)
        .graph_mode(options.BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]).values(False))
    )


def lines(title: str, about: str, queries: Queries, unit: str = "short", width: int = 8) -> timeseries.Panel:
    tooltip = common.VizTooltipOptions().mode(options.TooltipDisplayMode.MULTI)
    return (
        _panel(timeseries.Panel(), title, about, queries, width)
        .unit(unit)
        .legend(_legend())
        .tooltip(tooltip.sort(options.SortOrder.DESCENDING))
        .line_interpolation(options.LineInterpolation.STEP_AFTER)
    )


def evidence(title: str, queries: Queries) -> timeseries.Panel:
    about = "The drift detector's evidence. It pages at 100,000 and clears under 100."
    return (
        lines(title, about, queries)
        .scale_distribution(common.ScaleDistributionConfig().type(options.ScaleDistribution.LOG).log(10))
        .axis_soft_max(100_000)
        .thresholds(_steps("green", {100: "yellow", 100_000: "red"}))
        .thresholds_style(common.GraphThresholdsStyleConfig().mode(options.GraphThresholdsStyleMode.DASHED))
    )


def columns(title: str, about: str, queries: Queries, width: int, sort_by: str) -> table.Panel:
    return (
        _panel(table.Panel(), title, about, queries, width, height=10)
        .transformations(_one_frame(queries))
        .show_header(True)
        .min_width(80)
        .sort_by([common.TableSortByFieldState().display_name(sort_by)])
    )


class _Built:
    """Hands a finished model to a method that expects a builder."""

    def __init__(self, built: object) -> None:
        self.built = built

    def build(self) -> Any:
        return self.built


def reliability(title: str, forecast: str, observed: str, count: str) -> xychart.Panel:
    def series(y: str, size: str | None = None) -> Any:
        return _Built(
            xy.XYSeriesConfig(
                frame=xy.XychartXYSeriesConfigFrame(xy.MatcherConfig("byIndex", 0)),
                x=xy.XychartXYSeriesConfigX(xy.MatcherConfig("byName", "Forecast")),
                y=xy.XychartXYSeriesConfigY(xy.MatcherConfig("byName", y)),
                size=xy.XychartXYSeriesConfigSize(xy.MatcherConfig("byName", size)) if size else None,
            )
        )

    about = "Observed against forecast frequency in the last 500 fixtures. A point's size is its count."
    queries = {"Forecast": forecast, "Observed": observed, "Count": count, "Perfect": forecast}
    panel = (
        _panel(xychart.Panel(), title, about, queries, width=8, height=10)
        .transformations(_one_frame(queries))
        .mapping(xy.SeriesMapping.MANUAL)
        .series([series("Observed", size="Count"), series("Perfect")])
        .show(xy.XYShowMode.POINTS)
        .point_size(xychart.XychartFieldConfigPointSize().min(5).max(30))
        .legend(_legend())
        .tooltip(common.VizTooltipOptions().mode(options.TooltipDisplayMode.SINGLE))
        .override_by_name("Perfect", [field("custom.show", xy.XYShowMode.LINES)])
        .override_by_regexp(
            "/^(Forecast|Observed|Perfect)$/",
            [field("unit", "percentunit"), field("min", 0), field("max", 1)],
        )
    )
    # Without a version of 11.1 or later, Grafana takes these options for the old format and discards them.
    panel.build().plugin_version = "11.1.0"
    return panel
