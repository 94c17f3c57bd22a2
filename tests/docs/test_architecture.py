"""The examples of the architecture page work as it says."""

import re

import numpy as np
import yaml
from support.docs import blocks, read
from support.project import ROOT, SMALL

import driftcal
from driftcal.models.ablations import EACH_SIGNAL
from driftcal.models.blend.signals import registry

PAGE = "docs/architecture.md"


def code_of(class_name):
    [code] = [code for code in blocks(PAGE, "python") if f"class {class_name}(" in code]
    return code


def add_signal(monkeypatch):
    namespace = {}
    exec(code_of("Newcomers"), namespace)
    monkeypatch.setattr(registry, "SIGNALS", [*registry.SIGNALS, namespace["Newcomers"]])


def test_the_signal_is_learned_and_its_ablation_is_the_model_without_it(monkeypatch):
    split, users = driftcal.forward(driftcal.load(synthetic=SMALL), "1d"), np.arange(SMALL["users"])
    before = driftcal.fit(split, "blend").model
    scores_before = before.score(users)
    add_signal(monkeypatch)
    model = driftcal.fit(split, "blend").model
    assert len(model.ranker.weights) == len(before.ranker.weights) + 2
    ablated = {ablation.without: other for ablation, other in model.ablations(EACH_SIGNAL)}
    assert (ablated["newcomers"].score(users) == scores_before).all()


def test_the_config_to_try_reports_the_metric_and_the_signal(project, monkeypatch):
    add_signal(monkeypatch)
    (project.folder / "list_length.py").write_text(code_of("ListLength"), encoding="utf-8")
    [config] = map(yaml.safe_load, blocks(PAGE, "yaml"))
    config["studies"]["quick"]["metrics"] = {"list_length": {"type": "list_length:ListLength"}}
    project.compute(config)
    assert set(project.table("summary", "quick")["list_length"]) == {10}
    assert "newcomers" in project.table("signals", "quick")["without"]
    assert "without newcomers" in " ".join(project.verdict("quick")["sentences"])


def test_every_file_that_the_pages_for_developers_name_exists():
    to_be_written = {"metrics/list_length.py", "models/blend/signals/newcomers.py"}
    paths = set(re.findall(r"`(\w+/[\w/]+\.py)`", read(PAGE) + read("CONTRIBUTING.md")))
    missing = {
        path
        for path in paths
        if not (ROOT / path).exists() and not (ROOT / "src" / "driftcal" / path).exists()
    }
    assert missing <= to_be_written < paths
