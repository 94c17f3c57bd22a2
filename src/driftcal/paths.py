"""The few paths that code outside the rules knows. workflow/rules/common.smk has the layout."""

from pathlib import Path

RESULTS = Path("results")
#: What is remembered only to save time, and may be lost.
STATE = Path(".snakemake", "driftcal")
