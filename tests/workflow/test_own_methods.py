"""The documented re-ranker, metric, history and protocol."""

import polars as pl
import pytest
import yaml
from support.docs import blocks
from support.project import LOW_DPI, SMALL, config

import driftcal

CODE, KEYS = (blocks("docs/extending.md", language) for language in ("python", "yaml"))


def test_a_re_ranker_and_a_metric_get_sweeps_segments_figures_and_reruns(project):
    (project.folder / "mine.py").write_text(CODE[1])
    given = config(protocol="in_window", models=["ease"], **yaml.safe_load(KEYS[1]))
    project.compute(given | LOW_DPI, "all")
    rows = project.table("metrics").filter(metric="serendipity")
    assert rows["reranker"].unique().sort().to_list() == [
        "mmr.candidates-20",
        "mmr.candidates-40",
        "none",
    ]
    assert (rows.height, rows["ci_low"].null_count()) == (5 * 7, 0)
    assert 0 < project.value("serendipity") < project.value("precision")
    assert "Serendipity@10" in (project.results / "s/tables/summary.tex").read_text()
    assert (project.results / "s/figures/weights_mmr.pdf").exists()

    window = driftcal.cut(driftcal.load(synthetic=SMALL), "1d", 2)
    split = driftcal.split(window, metrics=["mine:Serendipity"])
    lists = driftcal.recommend(driftcal.fit(split, "ease"), "mine:MMR", weight=0.5, candidates=20)
    assert driftcal.measure(split, lists)["serendipity"] == pytest.approx(
        project.value("serendipity", reranker="mmr.candidates-20", weight=0.5)
    )

    (project.folder / "mine.py").write_text(CODE[1].replace("obvious=20", "obvious=0"))
    project.run_in_process(given, "tables")
    assert project.value("serendipity") > 0.5 * project.value("precision")
    assert project.value("serendipity") != rows.filter(segment="all", reranker="none")["mean"][0]


def test_a_re_ranker_that_offers_a_seen_item_is_stopped(project):
    (project.folder / "cheat.py").write_text(
        "import driftcal\n"
        "class Worst(driftcal.Reranker):\n"
        "    def rerank(self, block, context): return block.scores.argsort()[:, : context.k]\n"
    )
    with pytest.raises(driftcal.DriftcalError, match="hidden or repeated item"):
        project.compute(config(rerankers=["cheat:Worst"]))


def test_a_history_and_a_protocol_are_one_class_each(project):
    (project.folder / "designs.py").write_text(CODE[2])
    common = {"dataset": "d", "models": ["ease"]}
    studies = {name: common | study for name, study in yaml.safe_load(KEYS[2]).items()}
    project.compute(config() | {"studies": studies} | LOW_DPI, "all")
    rows = project.table("samples", "fading").filter(split="test")
    assert rows["history"].to_list() == ["linear", "linear", "all"]
    assert rows["interactions"].is_sorted()
    assert (project.results / "fading/lists/ease/linear-4/fold-1.parquet").exists()
    parts = project.parquet("splits/all.parquet", "halves").select(pl.col("part") == "train")
    assert parts.mean().item() == pytest.approx(0.5, abs=0.03)
    assert project.value("ndcg", "halves") > 0
