"""What a job receives from a page, and what it hands back."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import jinja2

from ..io.sources import Upload
from ..io.write import Content, to_bytes
from ..report.figures.style import narrow
from ..report.page import TEMPLATES, Section
from ..report.reports import make_report
from ..results import Result
from .reading_form import in_form_words

_SVG_FIGURES, _PDF_FIGURES = "figures-svg.zip", "figures-pdf.zip"
_TEMPLATES = TEMPLATES.overlay(
    loader=jinja2.ChoiceLoader([jinja2.PackageLoader(f"crowdgauge.{layer}") for layer in ("web", "report")])
)


@dataclass(frozen=True)
class Submission:
    """A form as it was sent: the text of its fields, and the content of its files."""

    fields: Mapping[str, str]
    files: Mapping[str, tuple[Upload, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    """A finished job: HTML to show, files to download, and values for the page's script."""

    html: str = ""
    files: Mapping[str, bytes] = field(default_factory=dict)
    data: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Offer:
    """A download. With `work`, it is made by that job when the user asks for it."""

    name: str
    words: str
    work: str = ""


def render(template: str, **values: Any) -> str:
    """A page, or a part of one."""
    return _TEMPLATES.get_template(template).render(**values)


def reported(
    kind: str,
    submission: Submission,
    result: Result,
    files: Mapping[str, Content],
    offers: Sequence[Offer],
    extra: Sequence[Section] = (),
) -> Reply:
    """A result's report to show, with the files that the command line would write.

    `kind` names the job, which runs again for those who want PDF figures: they take as long as all the rest.
    The `extra` sections are shown in the app only, before the last one.
    """
    page = shown = make_report(result)
    if submission.fields.get("download") == _PDF_FIGURES:
        return Reply(files={_PDF_FIGURES: _archive(page.figure_files("pdf"))})
    made = {name: to_bytes(content) for name, content in files.items()} | {"report.html": page.html.encode()}
    offers = [Offer("report.html", "Report"), *offers]
    if page.charts:
        made[_SVG_FIGURES] = _archive(page.figure_files("svg"))
        offers += [Offer(_SVG_FIGURES, "Figures (SVG)"), Offer(_PDF_FIGURES, "Figures (PDF)", kind)]
    if submission.fields.get("narrow"):
        with narrow():
            shown = make_report(result)
    sections = map(_reworded, [*shown.sections[:-1], *extra, *shown.sections[-1:]])
    return Reply(
        render("result.html", answer=shown.answer, sections=sections, offers=offers, kind=kind), made
    )


def _reworded(section: Section) -> Section:
    blocks = [in_form_words(block) if isinstance(block, str) else block for block in section.blocks]
    return Section(section.heading, blocks)


def _archive(files: Mapping[str, bytes]) -> bytes:
    """Several files as one ZIP, which holds no time."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as folder:
        for name, content in files.items():
            folder.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
