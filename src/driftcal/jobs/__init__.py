"""What Snakemake's rules need besides their files.

- Before a run: `plan` checks the config and gives each job its `settings` and `resources`.
- What reruns: `stamps` decides, from `file_hashes` and `code_hashes`. `snakemake_patches` makes
  Snakemake go by that.
- In a job: `runner` runs the script, and `publishing` moves its outputs into place.
- After a run: `final_message` prints the findings.
"""
