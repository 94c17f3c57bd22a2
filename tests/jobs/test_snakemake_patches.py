"""The patches hold only for the Snakemake that they were tested with."""

import pytest
import snakemake.dag

from driftcal import DriftcalError
from driftcal.jobs import snakemake_patches


def test_a_snakemake_with_other_internals_is_refused(monkeypatch):
    async def with_another_signature(self, jobs):
        pass

    monkeypatch.setattr(snakemake_patches, "_originals", {})
    monkeypatch.setattr(snakemake.dag.DAG, "update_needrun", with_another_signature)
    with pytest.raises(DriftcalError, match=r"DAG\.update_needrun.*pip install snakemake==9"):
        snakemake_patches.install()
