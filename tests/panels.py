"""Small rating tables written out as text."""

import pandas as pd

import crowdgauge as cg

SHROUT_FLEISS = "9 2 5 8 / 6 1 3 2 / 8 4 6 8 / 7 1 2 6 / 10 5 6 9 / 6 2 4 7"


def panel(text, rows="task", **options):
    """Ratings from a row per task, or per worker, with `/` between rows and `.` for a gap."""
    cells = [
        (f"{row:03}", f"{column:03}", cell)
        for row, line in enumerate(text.split("/"))
        for column, cell in enumerate(line.split())
        if cell != "."
    ]
    columns = ["task", "worker"] if rows == "task" else ["worker", "task"]
    return cg.read_ratings(pd.DataFrame(cells, columns=[*columns, "response"]), **options)
