"""Surveys the code of one analysis, with a process for each half of the work."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from guards.gate.analysis import Analysis
from guards.infer.answers import Answers
from guards.project.forking import aside
from guards.rules.survey import Survey
from guards.rules.surveying import Importing, survey_calls, survey_importing


def survey_of(analysis: Analysis, only: Path | None, *, may_fork: bool) -> Survey:
    """Of all code but the tests, or of that in the folder `only`."""
    sources, modules = analysis.sources, analysis.modules
    names = sources.under(only) if only else (each.name for each in sources.files())
    selected = sorted(name for name in names if not analysis.tests.is_test(name))
    modules.request(selected)
    modules.finish()
    with aside(partial(_importing, analysis, selected), may_fork=may_fork) as first_half:
        graph, writers = analysis.linked(selected)
        importing = first_half()
    if not graph.imported() <= importing.modules:  # some are named by no import statement
        importing = _importing(analysis, graph.imported())
    survey = survey_calls(graph, writers, importing)
    errors = {*analysis.errors(set(survey.files)), *analysis.omissions.errors()}
    modules.repeatable &= errors.issuperset(survey.errors)  # the other process may have had worse luck
    survey.errors = [*errors.union(survey.errors)]
    return survey


def _importing(analysis: Analysis, names: Collection[str]) -> Importing:
    modules = analysis.modules
    answers = Answers(modules, analysis.policy, analysis.caps, shelf="importing")
    found = survey_importing(answers, {*names, *modules.imported_by(names)})
    found.survey.errors = analysis.errors(found.reached)
    if modules.repeatable:
        answers.snapshot.save()
    return found
