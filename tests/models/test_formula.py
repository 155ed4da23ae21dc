"""Formulas: their notation, what they refuse, and what must not change a fit. R's numbers are in test_against_r."""

import json

import numpy as np
import pandas as pd
import pytest
from formula_cases import BOTH, COUNTS, GROWTH, fit_case, sloped

import crowdgauge as cg
from crowdgauge.analysis.model.notation import Terms, parse
from crowdgauge.cli.main import main
from crowdgauge.numerics.crossed.solution import estimate


def fit(frame, formula, scale="continuous", method=None, **reading):
    return cg.fit(cg.read_ratings(frame, scale=scale, **reading), method, formula=formula)


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("a * b * c", "1 a b c a:b a:c b:c a:b:c"),
        ("a * b - a:b - 1", "a b"),
        ("-1 + b:a + a", "a b:a"),
        ("0 + a + 1", "1 a"),
        ("a / b / c", "1 a a:b a:b:c"),
        ("(a + b) / c", "1 a b a:b:c"),
        ("(a + b + c)^2 - b:a", "1 a b c a:c b:c"),
        ("a + b %in% a", "1 a a:b"),
        ("a:(b + c) + a:a", "1 a a:b a:c"),
        ("I(a^2) + I(a ^ 2) + (1 | b)", "1 I(a^2)"),
    ],
)
def test_terms_expand_as_in_r(right, expected):
    terms = Terms(parse(f"y ~ {right}")[1])
    assert ["1"] * terms.intercept + [
        ":".join(n.text for n in term) for term in terms.products
    ] == expected.split()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x + (1 | task)", "a ~"),
        ("response ~ x", "no random term"),
        ("response ~ x + (1 | task", r"ends where a \)"),
        ("response ~ x + 1 | task", "in brackets"),
        ("response ~ age group + (1 | task)", "backquotes"),
        ("response ~ y + (1 | task)", "No column 'y'"),
        ("response ~ log(time) + (1 | task)", r"'log\(time\)' is blank, infinite or undefined for 192"),
        ("response ~ log(room) + (1 | task)", "'room' is not a column of numbers"),
        ("response ~ print(x) + (1 | task)", r"'print\(x\)' is not understood"),
        ("response ~ scale(x, scale = FALSE) + (1 | task)", "named argument"),
        ("response ~ x / 10 + (1 | task)", r"use I\(\)"),
        ("response ~ response + (1 | task)", "is the response"),
        ("x ~ (1 | task)", "responses were read from"),
        ("response ~ (x + I(2 * x) | task)", "others determine"),
        ("response ~ (1 | task:worker)", "cannot be told from noise"),
        ("response ~ (speaker + x | worker)", "limit is 12"),
        ("response ~ 0 + (1 | task)", "no fixed term"),
        ("cbind(time, 2 - time) ~ (1 | task)", "'2 - time' is negative"),
        ("response ~ " + "(" * 150 + "x" + ")" * 150, "no random term|up to"),
    ],
)
def test_a_refusal_names_the_term(formula, message):
    with pytest.raises(cg.CrowdgaugeError, match=message):
        fit(sloped(0, "continuous"), formula)


def test_a_blank_is_never_dropped():
    frame = sloped(0, "continuous")
    frame.loc[5, "x"] = np.nan
    with pytest.raises(cg.CrowdgaugeError, match=r"'x' is blank.* 1 rating \(tasks t00000\)"):
        fit(frame, BOTH)


@pytest.mark.parametrize("scale", ["continuous", "binary", "ordinal"])
def test_names_order_and_units_change_nothing(scale):
    frame = sloped(2, scale)
    other = frame.sample(frac=1, random_state=0).assign(
        x=frame["x"] * 1000 + 2e4, task=frame["task"].str[::-1]
    )
    other = other.rename(columns={"x": "pitch (Hz)", "task": "clip", "worker": "who", "response": "said"})
    formula = "said ~ `pitch (Hz)` + (`pitch (Hz)` | clip) + (`pitch (Hz)` | worker)"
    one, two = fit(frame, BOTH, scale), fit(other, formula, scale, task="clip", worker="who", response="said")
    assert two.sd("worker:pitch (Hz)") * 1000 == pytest.approx(one.sd("worker:x"), rel=1e-4)
    assert two.tests.to_numpy() == pytest.approx(one.tests.to_numpy(), rel=1e-3)
    scores = two.tasks.rename(index=lambda task: task[::-1]).sort_index()
    assert scores.iloc[:, :3].to_numpy() == pytest.approx(one.tasks.iloc[:, :3].to_numpy(), rel=0.02)


@pytest.mark.parametrize(
    ("scale", "method"), [("continuous", None), ("binary", "laplace"), ("ordinal", "quadrature")]
)
def test_a_formula_of_intercepts_is_the_plain_model(scale, method):
    ratings = cg.read_ratings(sloped(3, scale), scale=scale)
    plain = cg.fit(ratings, method, fixed="x", groups="speaker")
    written = cg.fit(ratings, method, formula="response ~ x + (1 | speaker) + (1 | worker) + (1 | task)")
    assert written.deviance == pytest.approx(plain.deviance, abs=1e-4)
    assert written.tasks.to_numpy() == pytest.approx(plain.tasks.to_numpy(), abs=2e-3)


def test_effects_and_their_errors_solve_the_mixed_model_equations():
    found = fit_case("both sloped")
    model, factor = found.solution.model, found.solution.factor
    z = np.hstack([np.eye(term.size)[term.codes] * term.entries()[:, None] for term in model.random])
    design = np.column_stack([z, np.ones(len(z)), found.ratings.numeric("x")]) / found.residual_sd
    tasks, workers = found.ratings.n_tasks, found.ratings.n_workers
    precision, equations = np.linalg.inv(factor @ factor.T), design.T @ design
    equations[: 2 * tasks, : 2 * tasks] += np.kron(precision[:2, :2], np.eye(tasks))
    equations[2 * tasks : -2, 2 * tasks : -2] += np.kron(precision[2:, 2:], np.eye(workers))
    inverse, uncertainty = np.linalg.inv(equations), found.solution.uncertainty
    solved = inverse @ design.T @ model.response / found.residual_sd
    assert np.concatenate(found.solution.effects) == pytest.approx(solved[:-2], abs=0.01)
    errors = [
        uncertainty.effect_variance(term) - uncertainty.estimation_variance(unit)
        for term, unit in enumerate(np.eye(4))
    ]
    assert np.concatenate(errors) == pytest.approx(inverse.diagonal()[:-2], rel=1e-3)

    middle = found.ratings.numeric("x").mean()
    at_mean = np.hstack(
        [np.eye(tasks), middle * np.eye(tasks), np.zeros((tasks, 2 * workers)), [[1, middle]] * tasks]
    )
    assert found.tasks["score"].to_numpy() == pytest.approx(at_mean @ solved, abs=0.01)
    margins = (found.tasks["score_high"] - found.tasks["score"]).to_numpy()
    known = 1.96 * np.sqrt((at_mean @ inverse * at_mean).sum(1))
    assert ((0.999 * known < margins) & (margins < 1.05 * known)).all()


def test_counts_equal_their_trials_one_by_one():
    frame = sloped(4, "counts", speakers=4)
    single = frame.loc[frame.index.repeat(frame["total"])]
    single = single.assign(response=(single.groupby(level=0).cumcount() < single["response"]).astype(int))
    counts, binary = fit(frame, COUNTS + BOTH.split("~")[1]), fit(single, BOTH, "binary")
    assert counts.components.to_numpy() == pytest.approx(binary.components.to_numpy(), rel=2e-3)
    assert counts.tasks["effect"].to_numpy() == pytest.approx(binary.tasks["effect"].to_numpy(), abs=1e-3)
    assert counts.fitted @ frame["total"] == pytest.approx(binary.fitted.sum(), rel=1e-4)


@pytest.mark.parametrize(("scale", "method"), [("continuous", "reml"), ("binary", "laplace")])
def test_the_iterative_solver_agrees(scale, method):
    exact = fit(sloped(5, scale, workers=150, clips=5, per_task=12), BOTH, scale).solution
    rough = estimate(exact.model, method, exact=False)
    assert rough.converged
    assert rough.factor @ rough.factor.T == pytest.approx(
        exact.factor @ exact.factor.T, abs=0.01 * exact.variances.max()
    )


def test_a_factor_is_tested_on_average_over_one_nested_in_it():
    frame, random = sloped(7, "continuous"), "(1 | speaker) + (1 | worker)"
    nested, crossed = (
        fit(frame, f"response ~ group {sign} room + {random}").tests.loc["group"] for sign in "/*"
    )
    assert nested.to_numpy() == pytest.approx(crossed.to_numpy(), rel=1e-4)


def test_findings():
    assert any("singular for worker, worker:x" in note for note in fit_case("singular").notes)
    assert not fit_case("both sloped").notes
    assert any("no term for each task" in note for note in fit_case("slope alone").notes)
    assert any("counts vary" in note for note in fit(sloped(6, "counts"), COUNTS + "(1 | worker)").notes)
    doubled = fit(sloped(6, "continuous"), "response ~ room + (1 | room) + (1 | task) + (1 | worker)")
    assert "room" in doubled.components.index
    assert any("room variance is not estimable" in note for note in doubled.notes)


def test_a_categorical_column_keeps_its_baseline():
    frame = sloped(7, "continuous")
    frame["room"] = pd.Categorical(frame["room"], ["street", "hall", "lab"])
    assert list(fit(frame, "response ~ room + (1 | task)").coefficients.index[1:]) == [
        "room=hall",
        "room=lab",
    ]


def test_counts_from_a_file_on_the_command_line(tmp_path, capsys):
    frame = sloped(8, "counts")
    frame.rename(columns={"response": "correct"}).to_csv(file := tmp_path / "words.csv", index=False)
    terms = GROWTH.split("~")[1]
    options = [
        "--formula",
        f"cbind(correct, total - correct) ~ {terms}",
        "--json",
        "--out",
        str(tmp_path / "out"),
    ]
    assert main(["analyze", str(file), *options]) == 0
    printed, expected = json.loads(capsys.readouterr().out)["fit"], fit(frame, COUNTS + terms)
    assert printed["correlations"][0]["estimate"] == pytest.approx(
        expected.correlations["estimate"][0], abs=1e-3
    )
    assert [test["term"] for test in printed["tests"]] == ["group", "time", "group:time"]
    assert printed["formula"].startswith(
        "glmer(cbind(correct, total - correct) ~ group * time + (1 + time | speaker)"
    )
    assert pd.read_csv(tmp_path / "out/tasks.csv")[["score", "mean"]].stack().between(0, 1).all()
    report = (tmp_path / "out/report.html").read_text()
    assert "speaker and speaker:time" in report
    assert "the shares of successes" in report
