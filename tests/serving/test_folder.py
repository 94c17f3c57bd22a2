"""Saving and loading, with damaged folders and with classes of the user's."""

import json
from importlib import import_module

import numpy as np
import polars as pl
import pytest
from support.serving import EARLY, LATE, USERS, fit, items_of, row

import driftcal
from driftcal.serving.file_names import MODEL_FILES

load = driftcal.Recommender.load

MINE = """
import numpy as np

import driftcal
from driftcal.models.ease import Ease

fits = []


class Plain:
    def __init__(self, power=1):
        self.power = power

    def fit(self, training):
        fits.append(type(self).__name__)
        self.scores = (training.matrix @ training.matrix.T @ training.matrix).toarray()
        self.scores += np.random.default_rng(training.seed).random(self.scores.shape)

    def score(self, users):
        return self.scores[users] ** self.power

    def update(self, user, item):
        raise AssertionError("a step of its own training")


class Saving(Plain):
    def to_arrays(self):
        return {"scores": self.scores}

    def from_arrays(self, arrays, training):
        self.scores = arrays["scores"]


class Updating(Saving):
    def update(self, training):
        self.scores = np.tile(training.item_ids == "hit", (len(training.user_ids), 1)) + 1.0


class Pickling(Saving):
    def to_arrays(self):
        return {"scores": np.array([{}])}


class Forgetful(Plain):
    to_arrays = Saving.to_arrays


class Unseeded(Plain):
    def fit(self, training):
        self.scores = np.random.default_rng().random(training.matrix.shape)


class Flipped(Ease):
    def fit(self, training):
        super().fit(training)
        self.sign = -1

    def score(self, users):
        return self.sign * super().score(users)


class ByHistory(driftcal.Reranker):
    def rerank(self, block, context):
        popularity = context.task.history.sum(axis=0)
        is_first = context.user_ids[block.users] == "u001"
        scores = np.where(is_first, -1, 1)[:, None] * popularity
        scores[block.scores == -np.inf] = -np.inf
        return np.argsort(-scores, axis=1, kind="stable")[:, : context.k]
"""


@pytest.fixture
def mine(project, monkeypatch):
    (project.folder / "mine.py").write_text(MINE)
    monkeypatch.syspath_prepend(project.folder)
    return import_module("mine")


@pytest.fixture
def saved(tmp_path):
    fit("ease").save(tmp_path / "model")
    return tmp_path / "model"


def edit_manifest(folder, change):
    manifest = json.loads((folder / "recommender.json").read_text())
    change(manifest)
    (folder / "recommender.json").write_text(json.dumps(manifest))


def test_the_folder_has_only_json_parquet_and_plain_arrays(saved):
    assert {path.name for path in saved.iterdir()} == set(MODEL_FILES)
    assert {path.suffix for path in saved.iterdir()} == {".json", ".parquet", ".npz"}
    with np.load(saved / "arrays.npz", allow_pickle=False) as arrays:
        assert {arrays[name].dtype.kind for name in arrays} <= set("fiub")
    manifest = json.loads((saved / "recommender.json").read_text())
    assert manifest["format_version"] == 2
    assert manifest["last_row"] == EARLY["time"].max().isoformat()


@pytest.mark.parametrize("file", MODEL_FILES)
def test_a_file_that_is_cut_or_missing_is_named(saved, file):
    content = (saved / file).read_bytes()
    (saved / file).write_bytes(content[: len(content) // 2])
    with pytest.raises(driftcal.DriftcalError, match=f"is damaged: {file} is cut short"):
        load(saved)
    (saved / file).unlink()
    with pytest.raises(driftcal.DriftcalError, match=f"{file} cannot be read|it has no {file}"):
        load(saved)


def test_a_newer_format_asks_for_an_upgrade_whatever_else_it_holds(saved):
    (saved / "recommender.json").write_text('{"format_version": 3, "other": 1}')
    with pytest.raises(driftcal.DriftcalError, match=r"format version 3, .* Upgrade driftcal"):
        load(saved)


def test_saving_replaces_a_recommender_and_nothing_else(saved, tmp_path):
    (saved / "notes.txt").write_text("mine")
    other = fit("popularity")
    other.save(saved)
    assert load(saved).recommend().equals(other.recommend())
    assert (saved / "notes.txt").read_text() == "mine"
    (tmp_path / "rows.parquet").write_text("mine")
    with pytest.raises(driftcal.DriftcalError, match=r"would replace its rows\.parquet"):
        other.save(tmp_path)
    with pytest.raises(driftcal.DriftcalError, match="cannot save the recommender to"):
        other.save(tmp_path / "rows.parquet")
    assert (tmp_path / "rows.parquet").read_text() == "mine"


def test_a_failed_save_leaves_the_earlier_recommender(saved, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    lists = load(saved).recommend()
    monkeypatch.setattr("driftcal.serving.folder.write_arrays", fail)
    with pytest.raises(driftcal.DriftcalError, match="No space left"):
        fit("popularity").save(saved)
    assert load(saved).recommend().equals(lists)


@pytest.mark.parametrize(("name", "fits"), [("Plain", 2), ("Saving", 1)])
def test_a_custom_model_keeps_its_scores_and_is_fitted_again_unless_it_saves_itself(
    mine, name, fits
):
    recommender = fit({"type": getattr(mine, name), "power": 2})
    before = recommender.recommend("u001", k=11)
    recommender.update(pl.concat([row("u001", before["item"][0]), row("new", "hit")]))
    recommender.save("model")
    loaded = load("model")
    assert mine.fits == [name] * fits
    assert loaded.settings["model"] == {"type": f"mine:{name}", "settings": {"power": 2}}
    assert loaded.recommend("u001").drop("rank").equals(before.tail(10).drop("rank"))
    popular = EARLY.group_by("item").agg(pl.n_unique("user"))["user"].max()
    assert loaded.recommend("new")["score"][0] in (popular, popular + 1)


def test_a_custom_update_gets_all_rows_also_after_loading(mine):
    recommender = fit(mine.Updating)
    recommender.update(pl.concat([row("u001", "hit"), row("new", "i01")]))
    recommender.save("model")
    for served in (recommender, load("model")):
        assert served.recommend(["u002", "new"], k=1)["item"].to_list() == ["hit", "hit"]


def test_a_subclass_of_a_built_in_model_is_served_as_a_custom_model(mine):
    fit(mine.Flipped).save("model")
    flipped, plain = load("model").recommend("u001", k=100), fit("ease").recommend("u001", k=100)
    assert flipped["score"].to_list() == (-plain["score"].reverse()).to_list()


def test_a_custom_reranker_sees_all_users_rows_and_the_right_user(mine):
    fit("ease", mine.ByHistory).save("model")
    recommender = load("model")
    recommender.recommend("u001")
    recommender.update(LATE)
    users = dict(pl.concat([EARLY, LATE]).group_by("item").agg(pl.n_unique("user")).rows())
    for user in USERS[1:4]:
        counts = [users[item] for item in items_of(recommender, user)]
        assert counts == sorted(counts, reverse=user != "u001")
        assert len(set(counts)) > 1


def test_what_could_not_be_loaded_is_not_saved(mine):
    class Local(mine.Plain):
        pass

    with pytest.raises(driftcal.DriftcalError, match=r"the class Local, .* Move it to a module"):
        fit(Local).save("model")
    with pytest.raises(driftcal.DriftcalError, match="none may hold Python objects"):
        fit(mine.Pickling)
    with pytest.raises(driftcal.DriftcalError, match="Forgetful has to_arrays, so it must define"):
        fit(mine.Forgetful)


def test_a_custom_model_that_fits_differently_at_loading_is_told_of(mine):
    fit(mine.Unseeded).save("model")
    with pytest.warns(UserWarning, match="mine:Unseeded was fitted again at loading, and gives"):
        load("model")


def test_a_path_may_start_at_the_home_folder(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.folder / "home"))
    fit().save("~/model")
    assert load("~/model").settings == load("home/model").settings


@pytest.mark.parametrize("module", ["model.inside", "model"])
def test_loading_imports_nothing_from_the_folder(project, module):
    fit().save("model")
    for name in ("inside", "__init__"):
        (project.folder / "model" / f"{name}.py").write_text("open('ran', 'w').close()")
    edit_manifest(
        project.folder / "model", lambda m: m["setting"]["model"].update(type=f"{module}:X")
    )
    with pytest.raises(driftcal.DriftcalError, match="runs no code from a recommender's folder"):
        load("model")
    assert not (project.folder / "ran").exists()


def test_a_missing_class_is_named(saved):
    edit_manifest(saved, lambda manifest: manifest["setting"]["model"].update(type="gone:Model"))
    with pytest.raises(driftcal.DriftcalError, match="cannot load the model 'gone:Model'"):
        load(saved)
