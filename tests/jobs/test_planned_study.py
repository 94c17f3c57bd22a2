"""What the settings of a study's jobs hold."""

from support.project import ROOT

from driftcal.config.root import read
from driftcal.config.sources import SOURCES
from driftcal.jobs.plan import Plan


def test_a_sources_credit_changes_the_settings_of_the_report(project, monkeypatch):
    path = ROOT / "studies/kuairec-forward.yaml"
    study = Plan(read(path), [path], default=path).studies["kuairec-forward"]
    before = study.report_settings(files=[])
    source = SOURCES["lin2024-kuairec"]
    monkeypatch.setitem(SOURCES, "lin2024-kuairec", source._replace(credit="Another credit"))
    assert study.report_settings(files=[]) != before
