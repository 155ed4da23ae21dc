"""The jobs behind the Plan page."""

import functools
import shlex
from dataclasses import replace

from ..errors import LimitError
from ..io.write import to_bytes
from ..planning.assign.assign import assign
from ..planning.crowd.crowd import Crowd
from ..planning.plan.plan import Plan
from ..planning.power.sizing import Power
from ..planning.study_file.questions import answer, make_plan, make_power
from ..planning.study_file.settings import KEYS, Settings
from ..planning.study_file.study_file import command_words, parse_settings
from ..ratings import Ratings
from ..report.page import Section, Verbatim
from ..report.parts import data_section
from . import plan_form, uploads
from .exchange import Offer, Reply, Submission, reported
from .fields import filled
from .worker import Reporter

MOST_SHEET_ROWS = 2_000_000

FORMS = {"settings": plan_form.GROUPS}


def plan(submission: Submission, progress: Reporter) -> Reply:
    """The recommended design; or, where the form names an effect, the cheapest study that detects it."""
    settings, pilot = _prepared(submission, progress)
    found = answer(settings, pilot, progress)
    progress.begin("Drawing")
    if isinstance(found, Plan) or (isinstance(found, Power) and found.reached):
        rounds = isinstance(found, Plan) and found.design.strategy != "fixed"
        sheet_words = "Assignment sheet, round 1" if rounds else "Assignment sheet"
        offers = [Offer("plan.json", "Plan (JSON)"), Offer("sheet.csv", f"{sheet_words} (CSV)", "sheet")]
        files = found.files()
    else:
        offers, files = [Offer("summary.json", "Summary (JSON)")], {"summary.json": found.to_dict()}
    extra = [Section("The same from the command line", [Verbatim(_command(settings, submission), code=True)])]
    if recipe := _pilot_recipe(submission):
        extra.insert(0, replace(data_section(uploads.read(recipe)), heading="What was read from the pilot"))
    return reported("plan", submission, found, files, offers, extra)


def sheet(submission: Submission, progress: Reporter) -> Reply:
    """Who rates what under the recommended design."""
    settings, pilot = _prepared(submission, progress)
    made = make_power(settings, pilot) if "effect" in settings else make_plan(settings, pilot, progress)
    if isinstance(made, Plan):
        answers, workers = made.design.answers, made.design.workers
    else:
        answers, workers = (made.sizing.ratings, made.sizing.workers) if made.sizing else (0, 0)
    catch_trials = made.pricing.gold_tasks
    if answers + workers * catch_trials > MOST_SHEET_ROWS:
        raise LimitError(
            f"The web app makes sheets of up to {MOST_SHEET_ROWS:,} rows. "
            "Download the plan, and run: crowdgauge assign plan.json"
        )
    progress.begin("Assigning")
    design = made.design if isinstance(made, Plan) else made
    table = assign(design, gold_per_worker=catch_trials, seed=settings.seed or 0).table
    return Reply(files={"sheet.csv": to_bytes(table)})


def _prepared(submission: Submission, progress: Reporter) -> tuple[Settings, Crowd | Ratings | None]:
    typed = filled(plan_form.GROUPS, submission.fields)
    settings = parse_settings({name: text for name, text in typed.items() if name in KEYS})
    pilot: Crowd | Ratings | None = None
    if recipe := _pilot_recipe(submission):
        progress.begin("Learning from the pilot")
        settings.pop("kind", None)
        pilot = uploads.read(recipe) if "effect" in typed else _learnt(recipe, settings.seed or 0)
    progress.begin("Planning")
    return settings, pilot


def _pilot_recipe(submission: Submission) -> uploads.Recipe | None:
    typed = submission.fields
    return uploads.recipe(submission, scale=typed.get("kind")) if typed.get("basis") == "pilot" else None


@functools.lru_cache(maxsize=1)
def _learnt(recipe: uploads.Recipe, seed: int) -> Crowd:
    """Kept, so that a moved slider does not fit the pilot again."""
    return Crowd.from_pilot(uploads.read(recipe), seed)


def _command(settings: Settings, submission: Submission) -> str:
    words = command_words(settings)
    if recipe := _pilot_recipe(submission):
        words += [word for upload in recipe[0] for word in ("--pilot", upload.name)] + uploads.flags(recipe)
    return shlex.join(words)


WORK = {"plan": plan, "sheet": sheet}
