# snakemake --profile profiles/slurm, or driftcal run --slurm. docs/cluster.md has site settings.
executor: slurm
jobs: 100
local-cores: 2
retries: 2        # Each attempt gets twice the memory and time of the last.
latency-wait: 60  # A shared disk may show a new file late.

# Short jobs share a submission. Each takes its one lane, so they run in turn on one core.
group-components: {samples: 32, fits: 8}
default-resources: {lane: 1}
resources: {lane: 1}
set-resource-scopes: {lane: local}
