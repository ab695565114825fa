"""Charts of where one run goes right and wrong."""

from collections.abc import Sequence

from leaderboard.metrics.details import ClassScores, Details, SpanErrors
from leaderboard.reports.charts.canvas import ChartTable, linear_axis
from leaderboard.reports.charts.grid import Heatmap, confusion_chart
from leaderboard.reports.charts.plane import DataPoint, Plane, Series
from leaderboard.reports.charts.strips import Strips, bar_chart

_UNIT = linear_axis([0, 1])
# Where the plane may start, closest view first, and the F1 values drawn in that view.
_ISOCURVES = {0.8: (0.9, 0.94, 0.98), 0.5: (0.7, 0.8, 0.9), 0.0: (0.2, 0.4, 0.6, 0.8)}
_MOST_CLASSES = 200
_MOST_TABLE_ROWS = 25

Points = Sequence[Sequence[float]]


def breakdown_charts(details: Details) -> list[Plane | Heatmap | Strips]:
    """A chart for each breakdown that the task provides."""
    charts: list[Plane | Heatmap | Strips] = []
    if errors := details.get("span_errors"):
        charts.append(_span_errors(errors))
    if curve := details.get("precision_recall"):
        axes, guides = ("Recall", "Precision"), [_isocurve(f1) for f1 in _ISOCURVES[0]]
        about = "Along a dashed curve, F1 is the same."
        charts.append(_threshold_curve("Precision-recall curve", axes, curve, guides, about))
    if curve := details.get("roc"):
        axes = ("False positive rate", "True positive rate")
        about = "Guessing follows the dashed diagonal."
        charts.append(_threshold_curve("ROC curve", axes, curve, [_diagonal(0, 1)], about))
    if classes := details.get("classes"):
        charts.append(_class_plane(classes))
    if confusion := details.get("confusion"):
        charts.append(confusion_chart(confusion))
    if pairs := details.get("scatter"):
        charts.append(_scatter(pairs))
    return charts


def _class_plane(classes: Sequence[ClassScores]) -> Plane:
    # Largest first, as the earlier label is the one kept where two collide.
    largest = sorted(classes, key=lambda each: -each["support"])[:_MOST_CLASSES]
    points = [DataPoint(each["recall"], each["precision"], label=each["label"]) for each in largest]
    which = (
        "a class" if len(largest) == len(classes) else f"one of the {len(largest)} largest classes"
    )
    least = min(min(point.x, point.y) for point in points)
    start = next(start for start in _ISOCURVES if start <= least)
    axis = linear_axis([start, 1])
    return Plane(
        title="Precision and recall by class",
        description=f"Each dot is {which}. Along a dashed curve, F1 is the same.",
        x_title="Recall",
        y_title="Precision",
        x=axis,
        y=axis,
        series=[Series("Classes", points, "dots")],
        guides=[_isocurve(f1) for f1 in _ISOCURVES[start]],
        square=True,
    )


def _threshold_curve(
    title: str, titles: tuple[str, str], curve: Points, guides: list[Series], about_guides: str
) -> Plane:
    return Plane(
        title=title,
        description=f"As the threshold falls. {about_guides}",
        x_title=titles[0],
        y_title=titles[1],
        x=_UNIT,
        y=_UNIT,
        series=[Series("System", _points(curve), "curve")],
        guides=guides,
        numbers=_sample(titles, curve),
        square=True,
    )


def _scatter(pairs: Points) -> Plane:
    axis = linear_axis(value for pair in pairs for value in pair)
    return Plane(
        title="Predicted against gold",
        description=f"{len(pairs):,} of the items. On the dashed diagonal, a prediction is exact.",
        x_title="Gold",
        y_title="Predicted",
        x=axis,
        y=axis,
        series=[Series("Items", _points(pairs), "cloud")],
        guides=[_diagonal(axis.low, axis.high)],
        numbers=_sample(("Gold", "Predicted"), sorted(pairs, key=tuple)),
        square=True,
    )


def _span_errors(errors: SpanErrors) -> Strips:
    counts = [
        ("Correct", errors["correct"]),
        ("Wrong type", errors["wrong_type"]),
        ("Wrong boundary", errors["wrong_boundary"]),
        ("Both wrong", errors["wrong_type_and_boundary"]),
        ("Missed", errors["missed"]),
        ("Spurious", errors["spurious"]),
    ]
    return bar_chart("Boundary and type errors", counts, head=("Outcome", "Spans"))


def _isocurve(f1: float) -> Series:
    """From (least, 1) to (1, least), in steps that are finest where it is steep."""
    least = f1 / (2 - f1)
    recalls = [least + (1 - least) * (step / 30) ** 2 for step in range(31)]
    return Series(f"F1 {f1}", [DataPoint(r, f1 * r / (2 * r - f1)) for r in recalls])


def _diagonal(low: float, high: float) -> Series:
    return Series("", [DataPoint(low, low), DataPoint(high, high)])


def _points(pairs: Points) -> list[DataPoint]:
    return [DataPoint(x, y) for x, y in pairs]


def _sample(head: tuple[str, str], pairs: Points) -> ChartTable:
    """Evenly spaced points, from the first to the last."""
    last = len(pairs) - 1
    places = {round(step * last / (_MOST_TABLE_ROWS - 1)) for step in range(_MOST_TABLE_ROWS)}
    return ChartTable(head, [tuple(f"{value:#.4g}" for value in pairs[n]) for n in sorted(places)])
