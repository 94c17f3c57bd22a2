# Snakemake reads this profile on every run.
rerun-incomplete: true  # After a crash, simply run again.
scheduler: greedy       # It starts the largest inputs first, and needs no solver.
max-checksum-file-size: 0  # The stamps hash each input already, and only once.
