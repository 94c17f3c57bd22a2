"""What Snakemake's rules need besides their files.

- Before a run: `plan` checks the config and gives each job its `settings` and `resources`.
- What reruns: `stamps` decides, from `file_hashes`, `code_hashes`, and the part of the config that
  `narrowing` leaves a job. `snakemake_patches` makes Snakemake go by that. A `fit` job that reruns
  may still take finished grid points and folds from `evaluation.cache`.
- How many jobs: `splitting` divides the long ones on a large log, and `batches` lets short ones
  share a process.
- In a job: `runner` runs the script, and `publishing` moves its outputs into place.
- After a run: `final_message` prints the findings.
"""
