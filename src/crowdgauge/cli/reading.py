"""The flags that every command which reads ratings shares."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cyclopts import Parameter

import crowdgauge as cg

if TYPE_CHECKING:
    from ..ratings import Ratings


@Parameter(name="*", group="Reading the ratings", negative=(), show_default=False)
@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a ratings file."""

    task: str | None = None
    """Column that says what was rated. Join several with commas."""
    worker: str | None = None
    """Column that says who rated it."""
    response: str | None = None
    """Column or question with the ratings. For a wide table, a pattern such as 'Q1_*'."""
    scale: Literal["continuous", "binary", "ordinal", "choice", "multi"] | None = None
    """Kind of rating. Inferred if left out."""
    labels: str | None = None
    """The scale's points from low to high, unused ones too, such as poor,fair,good."""
    gold: Path | None = None
    """File of known answers, with columns task and truth."""
    layout: Literal["long", "task-rows", "worker-rows"] | None = None
    """What a row holds: one rating, one task, or one worker."""
    missing: str | None = None
    """Answers that mean no rating, such as skip,999."""
    where: tuple[str, ...] = ()
    """Read only rows with this value, such as phase=test. May be repeated."""
    sheet: str | None = None
    """Sheet of a workbook."""
    decimal: str | None = None
    """Decimal mark (a point or a comma), where numbers such as 1,234 leave it open."""
    encoding: str | None = None
    """Text encoding, such as shift_jis, if it is not Unicode or Western European."""
    keep: str | None = None
    """Personal or platform columns to keep, such as age,_channel. worker keeps email addresses as ids."""
    pseudonyms: bool = False
    """Replace worker ids with pseudonyms, for sharing."""

    def read(self, files: Sequence[Path] | Path) -> "Ratings":
        """The ratings in `files`, where `-` is standard input. The order of the rows changes no digit."""
        return cg.read_ratings(files, **asdict(self)).in_fixed_order()

    def inputs(self, files: Sequence[Path] | Path) -> list[Path]:
        """Every path that `read` opens, which no output may replace."""
        return [*([files] if isinstance(files, Path) else files), *([self.gold] if self.gold else [])]
