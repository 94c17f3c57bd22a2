"""The docs' examples run, and their reference pages miss nothing."""

import re
from importlib import import_module

import pytest
import yaml
from support.docs import blocks
from support.logs import synthetic
from support.project import ROOT, config

import driftcal
from driftcal.checking import validate
from driftcal.cli.main import parser
from driftcal.config.base import Settings
from driftcal.jobs.settings import JobSettings
from driftcal.models.registry import MODELS
from driftcal.protocols.registry import PROTOCOLS
from driftcal.rerankers.registry import RERANKERS


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def test_the_api_examples_run(project, capsys):
    synthetic().rename({"user": "customer", "item": "sku", "time": "at"}).write_csv("log.csv")
    names = {}
    for block in blocks("docs/api.md", "python"):
        exec(block, names)
    assert "ndcg" in capsys.readouterr().out
    assert all(f"`{name}" in page("api") for name in driftcal.__all__)


def test_the_config_example_is_valid():
    assert validate(yaml.safe_load(blocks("docs/config.md", "yaml")[0])).studies


def subclasses(kind):
    return [found for sub in kind.__subclasses__() for found in (sub, *subclasses(sub))]


def test_every_config_key_and_flag_is_documented():
    import_module("driftcal.config.root")
    names = {
        name
        for kinds in (MODELS, RERANKERS, PROTOCOLS)
        for name in kinds.built_in
        if kinds.load(name)
    }
    described = page("config") + page("paper")
    keys = {
        field.alias or name
        for kind in subclasses(Settings)
        if not issubclass(kind, JobSettings)
        for name, field in kind.model_fields.items()
    }
    assert {key for key in (keys - {"axes"}) | names if f"`{key}`" not in described} == set()
    commands = parser()._subparsers._group_actions[0].choices.values()
    flags = {
        flag for command in commands for flag in re.findall(r"--[a-z-]+", command.format_help())
    }
    assert {flag for flag in flags - {"--help"} if flag not in page("command-line")} == set()


def test_every_output_and_column_is_documented(project):
    project.compute(
        config(models=["blend", "popularity"], rerankers=["twra"]), "tables", "recommend"
    )
    names = set(project.verdict()) | set(project.verdict()["recommended"]) - set(
        project.table("summary").columns
    )
    for path in project.results.glob("s/tables/*.csv"):
        assert path.name in page("outputs")
        names |= set(project.table(path.stem).columns)
    for pattern in (
        "lists/**/*.parquet",
        "user_metrics/**/*.parquet",
        "splits/*",
        "segments.parquet",
    ):
        names |= set(project.parquet(pattern).columns)
    assert {name for name in names if not re.search(rf"\b{name}\b", page("outputs"))} == set()


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(path):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", path.read_text(encoding="utf-8"))
    assert [link for link in links if not (path.parent / link).exists()] == []
