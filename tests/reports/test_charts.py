from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leaderboard.reports.board_view import BoardView
from leaderboard.reports.charts.breakdowns import breakdown_charts
from leaderboard.reports.charts.canvas import linear_axis, parameter_axis, time_axis
from leaderboard.reports.charts.grid import confusion_chart, significance_chart
from leaderboard.reports.charts.plane import DataPoint, Series, line_chart, place_labels
from leaderboard.reports.charts.strips import Strip, interval_chart
from leaderboard.reports.templates import render_svg
from tests.reports.boards import HOSTILE_NAMES, hostile_board, make_board, small_board

SVG = "{http://www.w3.org/2000/svg}"


def drawn(chart):
    return ElementTree.fromstring(render_svg(chart))


@settings(derandomize=True)
@given(st.lists(st.floats(allow_nan=False), min_size=1), st.booleans())
def test_an_axis_holds_its_values_in_order_with_distinct_ticks(values, tight):
    axis = linear_axis(values, tight=tight)
    places = [axis.at(value) for value in sorted(values)]
    assert places == sorted(places)
    assert 0 <= places[0] <= places[-1] <= 1
    labels = [label for _, label in axis.ticks]
    assert 2 <= len(set(labels)) == len(labels) <= 8


def test_an_entry_far_below_the_floor_does_not_flatten_the_others():
    board = make_board([("sound", 0.5), ("broken", 1e6)], higher_is_better=False)
    board.update(floor=0.9, ceiling=0.0)
    chart = BoardView(board).chart
    assert [chart.arrow(strip) for strip in chart.strips] == ["", "→"]


def test_ticks_are_round():
    assert [label for _, label in linear_axis([0.02, 0.3], steps=3).ticks] == [
        "0", "0.1", "0.2", "0.3",
    ]  # fmt: skip


def test_a_parameter_that_doubles_gets_a_log_axis():
    assert parameter_axis([1, 2, 4, 8, 16]).at(4) == pytest.approx(0.5)
    assert parameter_axis([10, 20, 30, 40, 50]).at(30) == pytest.approx(0.5)


@pytest.mark.parametrize("days", [0, 0.01, 1, 30, 4000])
def test_a_time_axis_has_a_few_ticks_at_any_span(days):
    start = datetime(2027, 1, 10, 9, 30, tzinfo=UTC)
    assert 1 <= len(time_axis([start, start + timedelta(days)]).ticks) <= 5


def test_dots_stand_where_the_axis_says():
    board = small_board()
    board.update(floor=0.5, ceiling=1.0)
    root = drawn(BoardView(board).chart)
    marks = {text.text: float(text.get("x")) for text in root.iter(f"{SVG}text") if text.text}
    length = marks["ceiling"] - marks["floor"]
    shown = [
        0.5 + 0.5 * (float(dot.get("cx")) - marks["floor"]) / length
        for dot in root.iter(f"{SVG}circle")
    ]
    assert shown == pytest.approx([0.91, 0.89, 0.87, 0.6, 0.5], abs=1e-3)


def test_a_one_sided_interval_runs_to_the_end_and_a_bare_number_has_none():
    strips = [Strip("one-sided", 1, low=0), Strip("reported", 2)]
    chart = interval_chart("Title", strips, head=("a", "b"), description="")
    assert [chart.whisker(strip) for strip in strips] == [(0, 1), None]


def test_isocurves_hold_their_f1():
    (plane,) = breakdown_charts({"precision_recall": [[0, 1], [1, 0.5]]})
    for f1, curve in zip((0.2, 0.4, 0.6, 0.8), plane.guides, strict=True):
        assert [2 * p.x * p.y / (p.x + p.y) for p in curve.points] == pytest.approx([f1] * 31)


def test_a_band_goes_around_its_line():
    line = Series("validation", [DataPoint(1, 0.5, 0.4, 0.6), DataPoint(2, 0.7, 0.6, 0.8)])
    chart = line_chart("Curve", [line], x_title="Epochs", y_title="F1", description="")
    assert [y for _, y in chart.band(line)] == [chart.down(y) for y in (0.6, 0.8, 0.6, 0.4)]


def test_the_confusion_matrix_is_shaded_by_row():
    chart = confusion_chart({"labels": ["rare", "common"], "counts": [[2, 0], [100, 900]]})
    tones = [[cell.tone for cell in row] for row in chart.cells]
    assert tones == [["shade-5", "shade-0"], ["shade-1", "shade-5"]]


def test_the_significance_map_is_also_told_in_words():
    chart = significance_chart("ABC", [[0, 0, 1], [0, 0, 0], [-1, 0, 0]])
    assert chart.numbers.rows == [("A", "C", "none"), ("B", "none", "none"), ("C", "none", "A")]


def test_a_file_is_well_formed_and_keeps_names_as_text():
    chart = BoardView(hostile_board()).chart
    root = drawn(chart)
    assert HOSTILE_NAMES[3] in [text.text for text in root.iter(f"{SVG}text")]
    assert root.find(f"{SVG}title").text == "Accuracy"
    assert "var(" not in render_svg(chart)


def test_labels_of_close_dots_take_different_sides_until_there_is_no_room():
    first, second = place_labels([("one", 0.5, 100), ("two", 0.51, 101)])
    assert first.dx < 0 < second.dx
    assert len(place_labels([(f"class {n}", 0.5, 100) for n in range(9)])) < 7


@pytest.mark.parametrize(("floor", "arrow"), [(0.7, ""), (0.1, "←")])
def test_only_a_remote_floor_falls_off_the_axis(floor, arrow):
    board = make_board([("bert", 0.95), ("lstm", 0.9)])
    board.update(floor=floor, ceiling=1.0)
    chart = BoardView(board).chart
    assert [chart.arrow(mark) for mark in chart.marks] == [arrow, ""]
