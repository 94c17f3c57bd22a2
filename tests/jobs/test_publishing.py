"""A job's public files are replaced in one step."""

from pathlib import Path

import pytest

from driftcal.jobs import publishing


def test_outputs_are_published_together_or_not_at_all(project):
    outputs = [Path("results/s/a.csv"), Path("results/s/tables/b.csv")]

    def job(text, fails):
        with publishing.together(outputs):
            publishing.staged(outputs[0]).write_text(text)
            if fails:
                raise ValueError(text)
            publishing.staged(outputs[1]).write_text(text)

    job("first", fails=False)
    with pytest.raises(ValueError, match="second"):
        job("second", fails=True)
    assert {path: path.read_text() for path in Path().rglob("*.csv")} == dict.fromkeys(
        outputs, "first"
    )
