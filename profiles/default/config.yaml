# Snakemake reads this profile on every run.
rerun-incomplete: true  # After a crash, simply run again.
scheduler: greedy       # It starts the largest inputs first, and needs no solver.
