"""`help()` is enough: every public function explains its parameters and its result, with an example that runs."""

import doctest
import inspect
import re

import pytest

import crowdgauge as cg

PUBLIC = {name: found for name in cg.__all__ if inspect.isfunction(found := getattr(cg, name))}
PUBLIC |= {name: getattr(cg, name) for name in ("Design", "Pricing", "Execution", "Variances")}
PUBLIC |= {
    f"Crowd.{name}": getattr(cg.Crowd, name)
    for name, found in vars(cg.Crowd).items()
    if isinstance(found, classmethod) and not name.startswith("_")
}


@pytest.mark.parametrize("name", PUBLIC)
def test_every_parameter_and_the_result_are_explained(name):
    doc, parameters = inspect.getdoc(PUBLIC[name]), inspect.signature(PUBLIC[name]).parameters
    sections = dict(re.findall(r"^(\w+)\n-{3,}\n(.+?)(?=\n\n\w+\n---|\Z)", doc, re.MULTILINE | re.DOTALL))
    assert re.findall(r"^(\w+)\n {4}\S", sections["Parameters"], re.MULTILINE) == list(parameters)
    assert inspect.isclass(PUBLIC[name]) or "Returns" in sections
    assert f"cg.{name}(" in sections["Examples"]


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs_as_shown(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), {"cg": cg}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert attempted
    assert not failed
