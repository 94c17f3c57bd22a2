"""Tables, figures, methods and references for a paper."""

import re
import shutil
import subprocess

import numpy as np
import pytest
import yaml
from PIL import Image
from support.docs import blocks
from support.logs import saved, synthetic
from support.paper import NOISE, MadeUpStudy, lines_of, table_of
from support.project import ROOT, Project, config, jobs

from driftcal import DriftcalError
from driftcal.checking import validate
from driftcal.cli.main import main
from driftcal.config.sources import SOURCES
from driftcal.metrics.registry import METRICS
from driftcal.models.registry import MODELS
from driftcal.protocols.registry import PROTOCOLS
from driftcal.reporting.paper.bibliography import REFERENCES, entries
from driftcal.rerankers.registry import RERANKERS

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def compiled(folder):
    """LaTeX's log, once the preview has its references."""
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "preview"]
    for command in (latex, ["bibtex", "preview"], latex, latex):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def cells(**settings):
    """A table of three models with made-up values, of which only c differs significantly from a."""
    values = {
        "a": {"ndcg": 0.304 + 5 * NOISE, "miscalibration": 2.0},
        "b": {"ndcg": 0.296 - 5 * NOISE, "miscalibration": 1.0},
        "c": {"ndcg": 0.1},
    }
    given = config(protocol="random", models={label: {"type": "p3"} for label in values})
    study = MadeUpStudy(given, lambda setting, metric, *_: values[setting.model].get(metric))
    table = table_of(study, metrics=["ndcg", "miscalibration"], digits=2, **settings)
    return lines_of(table.latex("t"))[1:]


def test_the_best_is_bold_the_second_underlined_and_a_tested_gap_marked():
    assert cells() == [
        ["a", r"\textbf{0.30}", r"\underline{2.00}\rlap{$^{\dagger}$}"],
        ["b", r"\textbf{0.30}", r"\textbf{1.00}"],
        ["c", r"\underline{0.10}\rlap{$^{\dagger}$}", "--"],
    ]
    # 40 users at 0.1 either side of the mean give an interval of about 0.03 either side.
    assert cells(rows=["c", "a"], against="c", intervals=True)[1][1] == (
        r"\textbf{0.30}\rlap{$^{\ast}$}\enspace{\scriptsize[0.27, 0.33]}"
    )


def laid_out():
    """A study with every kind of figure, and with names that LaTeX would misread."""
    figures = {
        "dots": {"panels": ["ndcg", "recall@5"], "rows": ["my_ease + twra"], "width": "column"},
        "history": {
            "x": "history",
            "panels": ["ndcg", "recall"],
            "rows": ["popularity", "my_ease"],
            "width": "column",
        },
        "weights": {"x": "weight"},
        "paths": {"x": "evenness", "panels": ["ndcg", "novelty", "hamming"], "width": "column"},
    }
    paper = {
        "names": {"popularity": r"50% $top_1$ & \co #1", "weight": "λ ≥ Ω", "ndcg": "nDCG"},
        "tables": {
            "wide": {"intervals": True},
            "narrow": {"width": "column", "against": "popularity"},
        },
        "figures": figures,
    }
    models = {"my_ease": {"type": "ease", "regularization": [10, 50]}, "popularity": {}}
    rerankers = {"twra": {"weight": [0.1, 0.4]}}
    study = {"protocol": "in_window", "windows": {"size": "1d", "lengths": [2, 4]}, "seeds": 2}
    given = config(**study, models=models, rerankers=rerankers, cutoffs=[5], paper=paper)
    return given | {"figures": {"dpi": 60}}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("laid_out")).compute(laid_out(), "all")


def test_a_figure_has_the_width_of_its_column_or_page_and_nothing_is_cut_off(finished):
    def image(name):
        return Image.open(finished.results / f"s/figures/paper_{name}.png")

    assert (image("dots").width, image("weights").width) == (199, 420)
    right_edge = np.array(image("history").convert("L"))[:, -1]
    assert (right_edge == 255).all()


def test_the_table_and_the_methods_follow_the_study_and_cite_what_they_list(finished):
    folder = finished.results / "s/paper"
    assert r"my ease + TWRA (\ensuremath{\lambda} " in (folder / "table_wide.tex").read_text()
    methods = (folder / "methods.tex").read_text()
    for fact in (
        "synthetic log",
        "120 users",
        r"regularization \{10, 50\}",
        "seeds 0 and 1",
        "driftcal 0.",
    ):
        assert fact in methods
    cited = {key for keys in re.findall(r"\\cite\{(.*?)\}", methods) for key in keys.split(",")}
    assert cited == set(entries((folder / "references.bib").read_text()))
    assert cited >= {"steck2019", "dong2019"}


@needs_tex
def test_the_preview_compiles(finished):
    assert "undefined" not in compiled(finished.results / "s/paper")


@pytest.mark.parametrize(
    ("key", "name", "change", "rules"),
    [
        ("tables", "wide", {"digits": 2}, {"report_s"}),
        ("figures", "dots", {"width": "page"}, {"figures_s", "report_s"}),
    ],
)
def test_restyling_reruns_no_result(finished, monkeypatch, key, name, change, rules):
    restyled = laid_out()
    restyled["studies"]["s"]["paper"][key][name] |= change
    monkeypatch.chdir(finished.folder)
    with jobs(restyled, "all") as planned:
        assert {job.rule.name for job in planned if job.dag.needrun(job)} == rules


@needs_tex
@pytest.mark.slow
def test_the_shipped_example_compiles_on_a_small_log(project):
    main(["init", "--from", "movietweetings"])
    given = yaml.safe_load((project.folder / "config.yaml").read_text())
    given["datasets"]["movietweetings"] |= saved(project.folder, synthetic())
    study = given["studies"]["movietweetings"]
    study["models"]["sasrec"], study["seeds"] = {"max_epochs": 1}, 1
    project.compute(given | {"figures": {"dpi": 50}}, "all")
    folder = project.results / "movietweetings/paper"
    log = compiled(folder)
    assert "undefined" not in log and "Float too large" not in log
    assert {"carbonell1998", "dooms2013", "hu2008", "kang2018"} < set(
        entries((folder / "references.bib").read_text())
    )
    plain, varied = (
        project.value("diversity", "movietweetings", model="ials", **where)
        for where in ({}, {"reranker": "mmr", "weight": 0.6})
    )
    assert plain < varied


@pytest.mark.parametrize(
    ("paper", "message"),
    [
        ({"names": {"popular": "Pop"}}, "no label 'popular'. Did you mean 'popularity'"),
        ({"tables": {"t": {"metrics": ["ndcg@5"]}}}, "no metric 'ndcg@5'"),
        ({"tables": {"t": {"rows": ["popularity + mmr"]}}}, "no re-ranker 'mmr'"),
        ({"tables": {"t": {"rows": [{"model": "popularity", "weight": 1}]}}}, "no setting like"),
        ({"figures": {"f": {"x": "weight"}}}, "x: weight needs rows"),
        ({"figures": {"f": {"x": "spread"}}}, "no x 'spread'"),
        ({"figures": {"f": {"along": "weight"}}}, "along needs a metric as x"),
        ({"figures": {"f": {"labels": {"recall": "R"}}}}, "no axis 'recall'"),
        ({"tables": {"t": {"choose": "ndgc"}}}, "no metric 'ndgc'. Did you mean 'ndcg'"),
        ({"tables": {"t": {"histories": "window-3"}}}, "no history 'window-3'"),
        ({"tables": {"t": {"segments": "country"}}}, "no segment or grouping 'country'"),
    ],
)
def test_a_wrong_layout_is_refused_before_any_job(paper, message):
    with pytest.raises(DriftcalError, match=f"studies.s: paper: .*{message}"):
        validate(config(paper=paper))


def test_the_documented_layout_and_the_shipped_studies_are_valid():
    study = yaml.safe_load(blocks("docs/paper.md", "yaml")[0])
    assert validate(config(**study)).studies["s"].paper.figures
    assert validate(yaml.safe_load((ROOT / "studies/lin2024-sequential.yaml").read_text()))


def test_every_citation_has_an_entry_and_every_entry_is_cited():
    registries = (MODELS, RERANKERS, METRICS, PROTOCOLS)
    methods = [registry.load(name) for registry in registries for name in registry.built_in]
    cited = {key for citing in (*methods, *SOURCES.values()) for key in citing.cites}
    assert cited | {"holm1979"} == set(entries(REFERENCES.read_text()))
