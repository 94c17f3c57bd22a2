"""The jobs of a config, as plain data for the Snakefile. Nothing here imports Snakemake."""
