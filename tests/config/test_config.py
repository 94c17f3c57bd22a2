import json
import re

import jsonschema
import pytest
import yaml
from support.project import ROOT, config

from driftcal.checking import validate
from driftcal.config.root import read
from driftcal.errors import DriftcalError
from driftcal.schema import schema

SCHEMA = json.loads((ROOT / "config/schema.json").read_text())
DAYS = {"size": "1d", "lengths": 2}
UNTAGGED = {"interactions": {"path": "x.csv", "user": "u", "item": "i", "time": "t"}}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (config(seed=3), "studies.s: unknown key 'seed'. Did you mean 'seeds'?"),
        (config(models={"bpr": {"learningrate": 1}}), "Did you mean 'learning_rate'?"),
        (config(models={"brp": {}}), "Did you mean 'bpr'?"),
        (config(models={"itemknn": {"neighbors": [10, 0]}}), "neighbors"),
        (config(models={"itemknn": {"neighbors": []}}), "empty list"),
        (config(models={"../x": {"type": "p3"}}), "becomes a file name"),
        (config(rerankers={"twra": {"weight": 2}}), "weight"),
        (config(rerankers={"twra": {"models": ["p4"]}}), "no model 'p4'"),
        (config(rerankers={"calibrated": {"candidates": [5, 50]}}), "at least top_k"),
        (config(models={"ease": {"regularization": 100, 500: None}}), "in brackets"),
        (config(metrics=["ndgc"]), "Did you mean 'ndcg'?"),
        (config(protocol="foward", windows=DAYS), "Did you mean 'forward'?"),
        (config(windows=DAYS | {"anchor": "user"}), "other users' futures"),
        (config(windows=DAYS | {"size": "daily"}), "like 6h, 1d"),
        (
            config(protocol="in_window", windows=DAYS | {"half_lives": 1}),
            "half_lives has a meaning only",
        ),
        (config(protocol="in_window", horizon=1), "horizon has a meaning only"),
        (config(protocol="random", folds=2), "folds has a meaning only"),
        (
            config(protocol="random", rerankers={"trending": {}}),
            "trending re-ranker has a meaning only",
        ),
        (config(protocol="random", rerankers={"calibrated": {"profile": "all"}}), "profile: all"),
        (config(protocol="random", windows=DAYS), "windows has no meaning"),
        (config(UNTAGGED, rerankers={"calibrated": {}}), "needs datasets.d.categories"),
        (config({"source": "netflx"}), "Did you mean 'netflix'?"),
        (config(UNTAGGED | {"timezone": "Berlin"}), "unknown time zone"),
        (config(models=["repeat"]), "the repeat model needs repeats: allow"),
        (config(protocol="random", models=["blend"]), "blend model has a meaning only"),
        (config(verdict={"prefer": ["eveness"]}), "Did you mean 'evenness'?"),
        (config(verdict={"require": {"coverage": "most"}}), "require.coverage"),
        (config(UNTAGGED, verdict={"require": {"miscalibration": 1}}), "needs datasets.d.categ"),
        (config(top_k=True), "expected a number"),
        (config(windows=DAYS | {"lengths": 10**9}), "over the limit of 1,000"),
        (
            config(models={"bpr": {"batch_size": [*range(1, 100)], "patience": [*range(100)]}}),
            "over the limit of 5,000",
        ),
        (config() | {"comparisons": {"s": {"studies": ["s"]}}}, "the name 's' is taken"),
        (config() | {"comparisons": {"c": {"studies": ["t"]}}}, "no study 't'"),
    ],
)
def test_a_wrong_config_names_its_fault(given, message):
    with pytest.raises(DriftcalError, match=re.escape(message)):
        validate(given)


def test_scientific_notation_is_a_number():
    models = yaml.safe_load("{bpr: {learning_rate: 1e-3}, own: {type: 'a:B', rate: [1e-2, fast]}}")
    study = validate(config(models=models)).studies["s"]
    assert study.models["bpr"].axes["learning_rate"] == [0.001]
    assert set(study.models["own"].axes["rate"]) == {0.01, "fast"}


def test_counts_may_be_in_quotes():
    study = validate(config(seeds="2", windows={"size": "1D", "lengths": "3"})).studies["s"]
    assert (study.seeds, study.windowing.lengths, study.windowing.size) == ([0, 1], [1, 2, 3], "1d")


def test_a_repeated_key_is_refused(tmp_path):
    (tmp_path / "c.yaml").write_text("studies:\n  a: 1\n  a: 2\n")
    with pytest.raises(DriftcalError, match=r"(?s)'a' appears twice.*line 3"):
        read(tmp_path / "c.yaml")


@pytest.mark.parametrize(
    "path", [ROOT / "config.yaml", *sorted(ROOT.glob("studies/*.yaml"))], ids=lambda p: p.name
)
def test_shipped_configs_are_valid_and_their_resolved_form_is_a_config_too(path):
    checked = validate(read(path))
    resolved = {
        "datasets": {name: dataset.dump() for name, dataset in checked.datasets.items()},
        "studies": {name: study.dump() for name, study in checked.studies.items()},
    }
    again = validate(resolved)
    assert {name: study.dump() for name, study in again.studies.items()} == resolved["studies"]
    jsonschema.validate(json.loads(json.dumps(read(path), default=str)), SCHEMA)


def test_the_committed_schema_is_that_of_the_models():
    assert schema() == SCHEMA, "run: make schema"


@pytest.mark.parametrize(
    "study",
    [
        {"seed": 3},
        {"protocol": "foward"},
        {"models": {"ease": {"regularisation": 1}}},
        {"models": {"mine": {"type": "itemknn", "neighbors": [10, 0]}}},
        {"rerankers": {"twra": {"weight": 2}}},
    ],
    ids=str,
)
def test_the_schema_finds_mistakes(study):
    jsonschema.validate(config(), SCHEMA)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(config(**study), SCHEMA)
