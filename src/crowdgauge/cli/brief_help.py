"""The short form of `plan --help`."""

import textwrap
from typing import Any

from cyclopts.help import DefaultFormatter


class BriefHelp(DefaultFormatter):
    """Explains the flags of the first group, and only names those of a group that says what it is about."""

    def __call__(self, console: Any, options: Any, panel: Any) -> None:
        about = " ".join("".join(part.text for part in console.render(panel.description)).split())
        if not about:
            return super().__call__(console, options, panel)
        names = " ".join(entry.positive_names[-1] for entry in panel.entries)
        lines = textwrap.indent(textwrap.fill(names, console.width - 2, break_on_hyphens=False), "  ")
        console.print(f"\n[bold]{panel.title}[/] {about}\n[cyan]{lines}", highlight=False)
