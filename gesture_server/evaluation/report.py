"""One HTML file that needs nothing else: no scripts, fonts or images."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from gesture_server.evaluation import charts, tables
from gesture_server.evaluation.markup import tag
from gesture_server.evaluation.results import Evaluation, Headline, Learning, Score
from gesture_server.evaluation.tables import Table

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_MATRIX_GESTURES = 30


def evaluation_report(result: Evaluation) -> bytes:
    return _page(result.title, tables.description(result), _sections(result), result.notes)


def tables_report(title: str, found: Iterable[Table], notes: Sequence[str]) -> bytes:
    return _page(title, "Ours beside the published figures", map(_table_card, found), notes)


def _page(title: str, subtitle: str, sections: Iterable[Element], notes: Sequence[str]) -> bytes:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        tag("title", f"Evaluation: {title}"),
        tag("style", files(__package__).joinpath("report.css").read_text("utf-8")),
    )
    header = tag(
        "header", tag("small", "gesture-server evaluation"), tag("h1", title), tag("p", subtitle)
    )
    main = tag("main", *sections)
    if notes:
        main.append(_card("Notes", "", tag("ul", *(tag("li", note) for note in notes))))
    page = tag("html", head, tag("body", header, main), lang="en")
    return f"<!doctype html>\n{tostring(page, 'unicode', method='html')}".encode(errors="replace")


def _sections(result: Evaluation) -> Iterator[Element]:
    yield tag("div", *map(_tile, result.headlines), class_="row")
    if result.scores:
        yield _table_card(tables.scores_table(result.scores))
        if result.scores[0].tested:
            yield _confusion(result.scores[0])
    if result.streams:
        yield _table_card(tables.streams_table(result.streams))
    if result.learning:
        yield tag("div", *_learning(result.learning), class_="row")
    if result.sensitivity:
        table = tables.sensitivity_table(result.sensitivity)
        yield tag(
            "div",
            _trade_off(result, table.note),
            _table_card(table._replace(note="")),
            class_="row",
        )
    if result.streams:
        yield tag("div", *_timing(result), class_="row")
    yield from map(_table_card, tables.mistake_tables(result))


def _card(title: str, note: str, *content: Element) -> Element:
    return tag("section", tag("h2", title), tag("p", note), *content)


def _tile(headline: Headline) -> Element:
    value = tag("div", tag("b", tables.brief(headline.value)), f" {headline.unit}")
    return tag(
        "section", tag("h2", headline.label), value, tag("p", headline.detail), class_="tile"
    )


def _grid(head: Iterable[Element], rows: Iterable[Iterable[Element]], style: str = "") -> Element:
    body = tag("tbody", *(tag("tr", *row) for row in rows))
    table = tag("table", tag("thead", tag("tr", *head)), body, class_=style)
    return tag("div", table, class_="scroll", tabindex=0)


def _table_card(table: Table) -> Element:
    styles = ["number" if table.is_numeric(n) else "" for n in range(len(table.columns))]

    def cells(name: str, row: Sequence[tables.Cell]) -> list[Element]:
        return [tag(name, tables.shown(c), class_=s) for c, s in zip(row, styles, strict=True)]

    grid = _grid(cells("th", table.columns), (cells("td", row) for row in table.rows))
    return _card(table.title, table.note, grid)


def _confusion(score: Score) -> Element:
    note = f"{score.title}. Each row counts a gesture's clips by the gesture they were nearest to."
    shown = score.gestures
    if len(shown) > _MATRIX_GESTURES:
        worst = sorted(shown, key=lambda g: 101 if g.accuracy is None else g.accuracy)
        shown = sorted(worst[:_MATRIX_GESTURES], key=lambda g: g.gesture)
        note += f" These are the {_MATRIX_GESTURES} gestures that fare worst."
    head = [tag("th"), *(tag("th", tag("span", g.gesture), class_="upright") for g in shown)]
    head += [tag("th", name, class_="number") for name in ("Clips", "Right %", "Rejected %")]
    rows = []
    for row in shown:
        cells = [tag("th", row.gesture, scope="row", class_="number")]
        for column in shown:
            count = row.nearest.get(column.gesture, 0)
            share = round(15 + 85 * count / row.tested) if count else 0
            style = "cell" + " own" * (row is column) + " strong" * (share > 65)
            hint = {"title": f"{row.gesture} taken for {column.gesture}"} if count else {}
            cells.append(
                tag("td", str(count or ""), class_=style, style=f"--share:{share}%", **hint)
            )
        totals = (row.tested, row.accuracy, row.rejected)
        rows.append(cells + [tag("td", tables.shown(total), class_="number") for total in totals])
    return _card("Confusion matrix", note, _grid(head, rows, "matrix"))


def _learning(learning: Learning) -> Iterator[Element]:
    accuracy = [(point.step, point.accuracy) for point in learning.by_correction]
    yield _card(
        "Accuracy against corrections",
        f"From one example a gesture, only mistakes are taught. Mean of {learning.draws} draws.",
        charts.lines({"Nearest gesture right, %": accuracy}, "Corrections", top=100),
    )
    series = {
        "Templates": [(point.step, point.templates) for point in learning.by_clip],
        "Corrections": [
            (p.step, p.templates - learning.by_clip[0].templates) for p in learning.by_clip
        ],
    }
    note = "Each correction adds one template. A flat line means that mistakes have stopped."
    yield _card("Templates held", note, charts.lines(series, "Clips performed"))


def _trade_off(result: Evaluation, note: str) -> Element:
    points = result.sensitivity
    series = {
        "Precision, %": [(p.sensitivity, p.precision) for p in points],
        "Recall, %": [(p.sensitivity, p.recall) for p in points],
        "Untaught but named, %": [(p.sensitivity, p.untaught_named) for p in points],
    }
    chart = charts.lines(series, "Sensitivity", top=100, mark=(result.current_sensitivity, "now"))
    return _card("Precision and recall against sensitivity", note, chart)


def _timing(result: Evaluation) -> Iterator[Element]:
    if result.sensitivity:
        series = {
            "False events an hour": [(p.sensitivity, p.false_per_hour) for p in result.sensitivity]
        }
        chart = charts.lines(series, "Sensitivity", mark=(result.current_sensitivity, "now"))
        yield _card("False events", "Repeats, wrong names, and events outside any label.", chart)
    if result.streams and result.streams.delays:
        chart = charts.histogram(result.streams.delays, "Events", "Seconds")
        yield _card("Delay", "From the labelled end of a gesture to its event.", chart)
