"""The documented model of a user's own, and models that misbehave."""

import re

import pytest
import yaml
from support.docs import blocks
from support.project import config

from driftcal import DriftcalError


def test_the_documented_model_is_tuned_re_ranked_and_rerun_when_its_source_changes(project):
    (project.folder / "my_models.py").write_text(
        "import helper\n" + blocks("docs/extending.md", "python")[0]
    )
    (project.folder / "helper.py").write_text("")
    models = yaml.safe_load(blocks("docs/extending.md", "yaml")[0])["models"]
    given = config(protocol="in_window", models=models | {"random": {}}, rerankers=["twra"])
    project.run_in_process(given, "tables")
    assert project.table("tuning").filter(model="svd")["rank"].to_list() == [4, 8, 16]
    assert project.value("ndcg", model="svd") > 1.5 * project.value("ndcg", model="random")
    assert project.value("evenness", model="svd", reranker="twra") > project.value(
        "evenness", model="svd"
    )
    assert re.search(r"model=svd.*\n.*mem_mb=4000", project.output)
    for source in ("my_models.py", "helper.py"):
        with (project.folder / source).open("a") as file:
            file.write("\nCHANGED = True\n")
        assert project.run_in_process(given, "tables") == {"s/fit/svd/window-2", "s/tables"}


@pytest.mark.parametrize(
    ("module", "score", "settings", "message"),
    [
        ("shaped", "np.ones(3)", {}, r"returned the shape \(3,\)"),
        ("not_numbers", "np.full((len(users), self.items), np.nan)", {}, "every grid point"),
        ("misspelt", "None", {"deph": 1}, "unexpected keyword argument 'deph'. It takes: depth"),
    ],
)
def test_a_faulty_model_gets_a_clear_error(project, module, score, settings, message):
    (project.folder / f"{module}.py").write_text(
        "import numpy as np\n"
        "class Model:\n"
        "    def __init__(self, depth=1): pass\n"
        "    def fit(self, training): self.items = training.matrix.shape[1]\n"
        f"    def score(self, users): return {score}\n"
    )
    with pytest.raises(DriftcalError, match=message):
        project.compute(config(models={"own": {"type": f"{module}:Model", **settings}}))


def test_a_model_gets_events_in_time_order_and_cannot_disturb_the_mask(project):
    (project.folder / "vandal.py").write_text(
        "import numpy as np\n"
        "class Model:\n"
        "    def fit(self, training):\n"
        "        events = training.events()\n"
        "        assert events['time'].is_sorted()\n"
        "        items = training.matrix.shape[1]\n"
        "        self.degree = np.bincount(events['item'], events['weight'], items)\n"
        "        training.matrix.indices[:] = 0\n"
        "    def score(self, users): return np.tile(self.degree, (len(users), 1))\n"
    )
    project.compute(config(models={"own": {"type": "vandal:Model"}, "popularity": {}}))
    assert project.value("ndcg", model="own", history="all") == project.value(
        "ndcg", model="popularity", history="all"
    )
