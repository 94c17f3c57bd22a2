"""A small study of one own model, whose lists a test can steer through files beside it."""

import shutil

import polars as pl
import yaml

from driftcal.cli.main import main
from support.logs import saved, synthetic
from support.project import RUN, Project, config

MODEL = """
import pathlib, time
import numpy as np

class Favourite:
    '''It ranks first the item in favourite.txt, and fails or hangs if a file tells it to.'''

    stochastic = False

    def fit(self, training):
        with open("fits.txt", "a") as file:
            print(training.matrix.nnz, file=file)
        if pathlib.Path("hang").exists():
            time.sleep(300)
        if pathlib.Path("fail").exists():
            raise ValueError("told to fail")
        favourite = pathlib.Path("favourite.txt").read_text()
        self.scores = (np.array(training.item_ids) == favourite).astype(float)

    def score(self, users):
        return np.tile(self.scores, (len(users), 1))
"""
#: The lists of the model on all history in the study, and the lists to ship.
STUDIED = "lists/mine/all/fold-1.parquet"
SHIPPED = "recommendations.parquet"


class Shop(Project):
    def start(self):
        """Write the log, the model and the config, and make the lists to ship."""
        (self.folder / "mine.py").write_text(MODEL)
        self.favour("i01")
        self.configure()
        self.driftcal_in_process("recommend")
        return self

    def copy(self, folder):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Shop(folder)

    def given(self, **study):
        """Write the log, and return the config. `study` replaces keys of its one study."""
        defaults = {
            "windows": {"size": "1d", "lengths": [1]},
            "models": {"mine": {"type": "mine:Favourite"}},
            "repeats": "allow",
            "min_users": 10,
        }
        return config(saved(self.folder, synthetic()), **defaults | study)

    def configure(self, name="config.yaml", **study):
        (self.folder / name).write_text(yaml.safe_dump(self.given(**study)))

    def favour(self, item):
        (self.folder / "favourite.txt").write_text(item)

    def driftcal(self, *arguments, ok=True, **more):
        """Run the command line, and return what it printed. `fits` then counts its fits."""
        (self.folder / "fits.txt").write_text("")
        return self.call([*RUN, *arguments], ok, **more)

    def driftcal_in_process(self, *arguments, ok=True):
        """Do what `driftcal` does, without starting a process."""
        (self.folder / "fits.txt").write_text("")
        return self.call_in_process(main, ["run", *arguments, "--cores", "1"], ok)

    @property
    def fits(self):
        return len((self.folder / "fits.txt").read_text().split())

    def first_items(self, pattern):
        """Return the items that head the lists in these Parquet files."""
        return set(self.parquet(pattern).filter(pl.col("rank") == 1)["item"])

    def public(self):
        """The content of every file that users read, by its path in the study."""
        root = self.results / "s"
        paths = (path.relative_to(root) for path in root.rglob("*.*"))
        return {str(path): (root / path).read_bytes() for path in paths if path.parts[0] != "work"}
