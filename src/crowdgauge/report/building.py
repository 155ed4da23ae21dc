"""The way from any result to its report and figures."""

from matplotlib.figure import Figure

from ..results import Result
from .page import Page, Section, Table


def make_report(result: Result) -> Page:
    """The report of a result: `.save(path)` writes it, and a notebook displays it."""
    sections = [Section(name.capitalize(), [Table(table)]) for name, table in result.tables().items()]
    return Page(type(result).__name__, result.summary().splitlines(), sections)


def figures(result: Result) -> dict[str, Figure]:
    """The matplotlib figures of a result's report, by name."""
    return make_report(result).figures
