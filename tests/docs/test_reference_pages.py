"""The examples of the reference pages run, and the pages leave out no key, flag or term."""

import re
from importlib import import_module

import polars as pl
import pytest
import yaml
from support.docs import blocks, read
from support.logs import synthetic
from support.project import ROOT, SMALL

import driftcal
from driftcal.checking import validate
from driftcal.cli.main import parser
from driftcal.config.base import Settings
from driftcal.jobs.settings import JobSettings
from driftcal.metrics.registry import METRICS
from driftcal.models.registry import MODELS
from driftcal.models.signal_model import SignalModel
from driftcal.protocols.registry import PROTOCOLS
from driftcal.reporting.report import glossary
from driftcal.rerankers.registry import RERANKERS


def test_the_api_examples_run(project, api_runs_in_process, capsys):
    synthetic().rename({"user": "customer", "item": "sku", "time": "at"}).write_csv("log.csv")
    namespace = {}
    for code in blocks("docs/api.md", "python"):
        exec(code, namespace)
    assert "ndcg" in capsys.readouterr().out


def test_the_serving_examples_run(project):
    driftcal.fit_recommender(driftcal.load(synthetic=SMALL), "ease").save(
        "results/decide/deploy/model"
    )
    namespace = {}
    for code in blocks("docs/serving.md", "python"):
        exec(code, namespace)
    assert namespace["lists"].height == 20
    assert driftcal.Recommender.load("this-morning").last_time.day == 9


def test_every_public_name_is_documented():
    assert [name for name in driftcal.__all__ if f"`{name}" not in read("docs/api.md")] == []


def save_example(class_name, file):
    """Write the example of docs/extending.md that defines that class."""
    codes = blocks("docs/extending.md", "python")
    [code] = [code for code in codes if re.search(rf"class {class_name}[(:]", code)]
    file.write_text(code, encoding="utf-8")


@pytest.fixture
def whole_log():
    return driftcal.cut(driftcal.load(synthetic=SMALL))


def test_the_example_that_inherits_model_gives_the_lists_of_popularity(project, whole_log):
    save_example("MostPopular", project.folder / "inherits_model.py")
    split = driftcal.split(whole_log, "random")
    example_lists = driftcal.recommend(driftcal.fit(split, "inherits_model:MostPopular"))
    assert example_lists.equals(driftcal.recommend(driftcal.fit(split, "popularity")))


def test_the_example_that_saves_itself_scores_a_new_user_like_their_twin(project):
    save_example("SVD", project.folder / "my_models.py")
    save_example("ServedSVD", project.folder / "served.py")
    driftcal.fit_recommender(driftcal.load(synthetic=SMALL), "served:ServedSVD").save("model")
    recommender, rows = driftcal.Recommender.load("model"), synthetic().filter(user="u001")
    recommender.update(rows.with_columns(user=pl.lit("twin")))
    recommender.update(rows.head(1).with_columns(user=pl.lit("u002"), item=pl.lit("new")))
    assert recommender.recommend("twin")["item"].equals(recommender.recommend("u001")["item"])


def test_the_example_metric_of_all_lists_is_the_share_of_the_most_shown_item(project, whole_log):
    save_example("TopShare", project.folder / "top_share.py")
    split = driftcal.split(whole_log, "random", metrics=["top_share:TopShare"])
    lists = driftcal.recommend(driftcal.fit(split, "popularity"))
    share = lists["item"].value_counts()["count"].max() / lists["user"].n_unique()
    assert driftcal.measure(split, lists)["topshare"] == pytest.approx(share)


@pytest.mark.parametrize("page", ["docs/config.md", "config/README.md"])
def test_the_first_config_example_is_valid(page):
    assert validate(yaml.safe_load(blocks(page, "yaml")[0])).studies


def all_subclasses(base):
    for subclass in base.__subclasses__():
        yield subclass
        yield from all_subclasses(subclass)


def test_every_config_key_and_built_in_method_is_documented():
    # A class of settings is among the subclasses only once its module has been imported.
    import_module("driftcal.config.root")
    names = set()
    for registry in (MODELS, RERANKERS, PROTOCOLS):
        for name in registry.built_in:
            registry.load(name)
            names.add(name)
    for settings in all_subclasses(Settings):
        is_saved_record = (
            settings.__module__.startswith("driftcal.serving") or settings is SignalModel
        )
        if not (issubclass(settings, JobSettings) or is_saved_record):
            names |= {field.alias or name for name, field in settings.model_fields.items()}
    names -= {"axes", "reserved", "sample_seed"}  # A grid holds these, but they are no keys.
    reference = read("docs/config.md") + read("docs/paper.md")
    assert {name for name in names if f"`{name}`" not in reference} == set()


def test_every_built_in_model_re_ranker_and_metric_is_defined():
    names = {*MODELS.built_in, *RERANKERS.built_in, *METRICS.built_in}
    assert {name for name in names if f"`{name}`" not in read("docs/methods.md")} == set()


def test_every_flag_is_documented():
    flags = set()
    for command in parser()._subparsers._group_actions[0].choices.values():
        flags |= set(re.findall(r"--[a-z-]+", command.format_help()))
    flags.remove("--help")
    assert {flag for flag in flags if flag not in read("docs/command-line.md")} == set()


def test_the_glossary_page_is_what_the_code_prints():
    assert read("docs/glossary.md") == glossary.markdown_page() + "\n", "run: make glossary"


def test_the_classes_that_the_glossary_names_exist():
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("src/**/*.py"))
    named = set(re.findall(r"`([A-Z]\w+)`", read("docs/glossary.md")))
    assert named - set(re.findall(r"^class (\w+)", source, re.MULTILINE)) == set()
