"""Naming a file that is no table, such as a PDF or a saved web page."""

import puremagic

from ...errors import InputError

_SAVE = "Give the ratings as a CSV file or a workbook."
_KINDS = {
    "application/pdf": f"a PDF, not a table. {_SAVE}",
    "text/html": "a web page, not a table. A download link may have led to a preview or a sign-in page: "
    "download the file itself. If the page shows the table, copy it into a spreadsheet.",
    "application/xml": f"an XML document, not a table. {_SAVE}",
    "application/rtf": f"a text document, not a table. {_SAVE}",
    "image/": f"an image, not a table. {_SAVE}",
    "audio/": f"a sound file, not a table. {_SAVE}",
    "video/": f"a video, not a table. {_SAVE}",
}
_TWO_BYTES = 0.2
"""puremagic's confidence in a signature so short that a table's header may start with it."""


def refuse_foreign(data: bytes, name: str) -> None:
    """Say what the file is, if it is of a well-known kind that holds no table."""
    try:
        best = puremagic.magic_string(data[:4096])[0]
    except (puremagic.PureError, ValueError, IndexError):
        return
    for kind, words in _KINDS.items():
        if best.mime_type.startswith(kind) and best.confidence > _TWO_BYTES:
            raise InputError(f"{name} is {words}", "source")
