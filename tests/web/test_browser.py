"""Both journeys in a real browser, from the first page to the downloads."""

import json
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from web.serving import CHROMIUM, CHROMIUM_FLAGS

import crowdgauge as cg

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no Chromium on PATH")
expect = playwright.expect

PATIENCE = 120_000
"""Milliseconds. The first job after installing compiles."""
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser, address):
    """A page that fails its test on any script error, refused content, dialog or outside request."""
    with browser.new_context(base_url=address) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith((address, "file:")) or faults.append(sent.url))
        yield page
        assert not faults


@pytest.fixture(scope="module")
def treatment_study():
    """Simulated slider ratings, 20 points higher after treatment, under column names that cannot be guessed."""
    rng = np.random.default_rng(0)
    task, worker = np.indices((24, 6)).reshape(2, -1)
    value = 40 + 20 * (task % 2) + rng.normal(0, 3, 24)[task] + rng.normal(0, 3, len(task))
    columns = {
        "alpha": [f"{MARKUP}{number}" for number in task],
        "bravo": [f"w{number}" for number in worker],
        "charlie": value.round(1),
        f"phase{MARKUP}": np.where(task % 2, "after", "before"),
    }
    return pd.DataFrame(columns).to_csv(index=False).encode()


def choose_file(page, content, name="ratings.csv"):
    page.set_input_files("input[name=source]", {"name": name, "mimeType": "text/csv", "buffer": content})


def download(page, words):
    with page.expect_download() as started:
        page.locator(".downloads:visible").get_by_text(words, exact=True).click()
    return started.value.path()


def error_at(page, name):
    return page.locator(f'[data-field="{name}"]:visible .error')


def current_plan(page):
    return page.locator("#result:not(.stale)")


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_planning_from_assumptions_to_the_downloads(page):
    page.goto("/")
    expect(current_plan(page)).to_contain_text("tasks labelled correctly")
    first_figure = page.locator("#result img").get_attribute("src")

    page.get_by_label("Kind of task").select_option("continuous")
    page.get_by_role("textbox", name="Number of tasks").fill("100")
    # Spearman and Brown: 0.267², 0.098² and 0.224² need 7.5 workers for 0.9, and 15.9 for 0.95.
    expect(current_plan(page)).to_contain_text("100 tasks × 8 answers")
    page.get_by_role("slider", name="Reliability").focus()
    for _ in range(5):
        page.keyboard.press("ArrowRight")
    expect(current_plan(page)).to_contain_text("100 tasks × 16 answers")
    expect(current_plan(page)).to_contain_text("--tasks 100 --target 0.95")
    assert page.locator("#result img").get_attribute("src") != first_figure
    assert parse_qs(urlsplit(page.url).query)["target"] == ["0.95"]

    page.goto(page.url)
    expect(current_plan(page)).to_contain_text("100 tasks × 16 answers")
    assert cg.load_plan(download(page, "Plan (JSON)")).cost == 80
    assert len(pd.read_csv(download(page, "Assignment sheet (CSV)"))) == 1600


def test_a_bad_setting_is_explained_at_its_field_and_withholds_the_old_plan(page):
    page.goto("/plan?kind=continuous")
    expect(current_plan(page)).to_contain_text("reliability")
    tasks = page.get_by_role("textbox", name="Number of tasks")
    tasks.fill("-3")
    expect(error_at(page, "tasks")).to_contain_text("whole number")
    expect(tasks).to_have_attribute("aria-invalid", "true")
    expect(page.locator("#result")).to_have_attribute("inert", "")
    tasks.fill("30")
    expect(current_plan(page)).to_contain_text("30 tasks")
    expect(error_at(page, "tasks")).to_be_empty()


def test_planning_from_a_bad_pilot_and_then_a_good_one_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("/plan?basis=pilot")
    choose_file(page, b"\x89PNG\r\n\x1a\n\0\0\0")
    expect(error_at(page, "source")).not_to_be_empty()
    choose_file(page, cg.example().to_frame().head(2910).to_csv(index=False).encode())
    expect(current_plan(page)).to_contain_text("2,910 ratings of 10 tasks")
    expect(page.get_by_label("Kind of task")).to_have_value("continuous")
    expect(page.locator("#glance")).to_be_in_viewport()
    assert fits_the_screen(page)


def test_planning_an_effect_from_a_pilots_conditions(page, treatment_study):
    page.goto("/plan?basis=pilot&kind=continuous&question=effect&effect=3")
    choose_file(page, treatment_study.replace(b"alpha,bravo,charlie", b"task,worker,response"))
    page.get_by_label("Column with the condition").select_option(f"phase{MARKUP}")
    expect(current_plan(page)).to_contain_text("The layout is the pilot's")
    expect(current_plan(page)).to_contain_text("3 rating points")
    assert set(pd.read_csv(download(page, "Assignment sheet (CSV)"))["condition"]) == {"before", "after"}


def test_analysing_from_the_file_to_the_next_batch(page, treatment_study, tmp_path):
    page.goto("/analyse")
    choose_file(page, treatment_study, f"{MARKUP}.csv")
    expect(page.locator("#preview")).to_contain_text(MARKUP)
    expect(page.locator("#confirm [aria-invalid]")).to_have_count(1)
    for words, column in {
        "What was rated": "alpha",
        "Who rated it": "bravo",
        "The rating": "charlie",
    }.items():
        page.get_by_label(words, exact=True).select_option(column)
    expect(page.locator("#preview")).to_contain_text("144 ratings of 24 tasks by 6 workers")
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator("#analyse-result")).to_contain_text("excellent reliability")
    assert pd.read_csv(download(page, "Tasks (CSV)"))["task"][0] == f"{MARKUP}0"
    report = tmp_path / "report.html"
    report.write_bytes(download(page, "Report").read_bytes())

    page.get_by_role("tab", name="Compare conditions").click()
    page.get_by_role("button", name="Compare").click()
    expect(error_at(page, "by")).to_contain_text("Choose the column")
    page.get_by_label("Column with the condition").select_option(f"phase{MARKUP}")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#compare-result")).to_contain_text("A clear difference")
    assert abs(pd.read_csv(download(page, "Contrasts (CSV)"))["estimate"][0]) == pytest.approx(20, abs=3)

    page.get_by_role("tab", name="Next batch").click()
    page.get_by_label("Ratings to buy").fill("5")
    page.get_by_role("button", name="Choose the next batch").click()
    assert len(pd.read_csv(download(page, "Batch (CSV)"))) == 5
    expect(page.locator("img[src=x]")).to_have_count(0)

    page.get_by_label("Kind of rating").select_option("choice")
    expect(page.locator("#results")).to_be_hidden()

    page.goto(report.as_uri())
    expect(page.locator(".answer")).to_contain_text("excellent reliability")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4


def test_analysing_a_real_export(page, shared):
    page.goto("/analyse")
    page.set_input_files("input[name=source]", shared / "exports/toloka/assignments.tsv")
    expect(page.locator("#preview")).to_contain_text("210 ratings of 88 tasks by 18 workers")
    page.get_by_role("button", name="Analyse").click()
    assert json.loads(download(page, "Summary (JSON)").read_text())["n_ratings"] == 210


def test_planning_from_a_real_export(page, shared):
    page.goto("/plan?basis=pilot&goal=budget")
    page.set_input_files("input[name=source]", shared / "exports/toloka/assignments.tsv")
    expect(current_plan(page)).to_contain_text("210 ratings of 88 tasks by 18 workers")
    assert cg.load_plan(download(page, "Plan (JSON)")).cost <= 500


def test_an_export_with_two_questions_gives_both_or_one(page, shared):
    page.goto("/analyse")
    files = ["qualtrics/wide_with_prolific_pid.csv", "prolific/demographics_2023.csv"]
    page.set_input_files("input[name=source]", [shared / "exports" / name for name in files])
    expect(page.locator("#preview")).to_contain_text("1,600 ratings")
    page.get_by_label("The rating", exact=True).select_option("*_acc_*_*")
    expect(page.locator("#preview")).to_contain_text("800 ratings")
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator("#analyse-result")).to_contain_text("800 ratings of 8 tasks by 100 workers")


@pytest.mark.parametrize("content", [b"", b"\x89PNG\r\n\x1a\n\0\0\0"])
def test_a_bad_file_is_explained_beside_the_drop_zone(page, content):
    page.goto("/analyse")
    choose_file(page, content)
    expect(error_at(page, "source")).to_contain_text("ratings.csv")
    expect(page.locator("#preview")).to_be_empty()


def test_a_dropped_file_is_read(page):
    page.goto("/analyse")
    dropped = page.evaluate_handle(
        """() => {
            const transfer = new DataTransfer();
            transfer.items.add(new File(["task,worker,response\\nt1,w1,cat\\nt1,w2,dog\\n"], "pets.csv"));
            return transfer;
        }"""
    )
    page.dispatch_event("[data-field=source] .drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("#preview")).to_contain_text("2 ratings of 1 task")


def test_a_long_job_shows_progress_and_can_be_cancelled(page):
    ratings = cg.simulate(cg.Design(3000, 150, 20), cg.Crowd.ordinal(), seed=0)
    page.goto("/analyse")
    choose_file(page, ratings.to_frame().to_csv(index=False).encode())
    page.get_by_label("Kind of rating").select_option("ordinal")
    page.get_by_text("Gold, reference and workers").click()
    page.get_by_label("Find how small a panel").check()
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator("#analyse-status progress[value]")).to_be_visible()
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.locator("#analyse-status").get_by_role("button", name="Cancel").click()
    expect(page.locator("#analyse-status")).to_contain_text("Cancelled.")
    page.get_by_label("Find how small a panel").uncheck()
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator("#analyse-result")).to_contain_text("60,000")


def test_the_example_by_keyboard_alone_on_a_phone(page):
    def tab_to(selector):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("/analyse")
    tab_to("#example")
    page.keyboard.press("Enter")
    expect(page.locator("#preview")).to_contain_text("11,640 ratings")
    tab_to("#confirm .primary")
    page.keyboard.press("Enter")
    expect(page.locator("#step-3")).to_be_focused()
    assert fits_the_screen(page)
    tab_to('[data-name="tasks.csv"]')
    with page.expect_download() as started:
        page.keyboard.press("Enter")
    assert started.value.suggested_filename == "tasks.csv"
    page.locator("#report-tab").press("ArrowLeft")
    expect(page.get_by_label("Ratings to buy")).to_be_visible()
