"""The way from any result to its report and figures."""

from matplotlib.figure import Figure

from ..analysis.result import Analysis
from ..errors import InputError
from ..models.comparison import Comparison
from ..results import Result
from .analysis import analysis_report
from .comparison import comparison_report
from .page import Page, Section, Table


def make_report(result: Result) -> Page:
    """The report of a result: `.save(path)` writes it, and a notebook displays it.

    The results of `analyze`, `compare` and `plan` get figures and a methods paragraph. Any other result gets
    its summary and tables.
    """
    if isinstance(result, Analysis):
        return analysis_report(result)
    if isinstance(result, Comparison):
        return comparison_report(result)
    if not isinstance(result, Result):
        raise InputError("A report needs a result, such as that of analyze, compare or plan.", "result")
    sections = [Section(name.capitalize(), [Table(table)]) for name, table in result.tables().items()]
    return Page(type(result).__name__, result.summary().splitlines(), sections)


def figures(result: Result) -> dict[str, Figure]:
    """The matplotlib figures of a result's report, by name."""
    return make_report(result).figures
