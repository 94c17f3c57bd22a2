# A raw table may be thousands of files, so its script finds them from its settings.


rule download:
    """Fetch a publisher's file. Compute nodes often cannot reach the internet."""
    output:
        file="downloads/{file}",
    log:
        "results/work/downloads/logs/{file}.log",
    wildcard_constraints:
        file=one_of(path.removeprefix("downloads/") for path in PLAN.downloads),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        script=command("download"),
        settings=job_settings("download", lambda w: PLAN.downloads[f"downloads/{w.file}"]),
    shell:
        "{params.script} --file {output.file:q} --log {log:q} <<< {params.settings:q}"


rule ingest:
    """Read a raw log, or generate a synthetic one."""
    input:
        raw=lambda w: DATASETS[w.dataset].input_files(DATASETS[w.dataset].log.table),
    output:
        events="results/work/{dataset}/events.parquet",
        ids="results/work/{dataset}/ids.parquet",
        first_rows="results/work/{dataset}/first_rows.parquet",
        disliked="results/work/{dataset}/disliked.parquet",
        summary="results/work/{dataset}/events.json",
    log:
        "results/work/{dataset}/logs/ingest.log",
    wildcard_constraints:
        dataset=one_of(DATASETS),
    conda:
        ENVIRONMENT
    threads: min(4, max(1, CORES // max(1, len(DATASETS))))
    resources:
        mem_mb=needs.reading_memory(DATASETS),
        runtime=needs.reading_minutes(DATASETS),
    params:
        script=command("ingest"),
        settings=job_settings("ingest", lambda w: DATASETS[w.dataset].log),
    shell:
        "{params.script} --events {output.events:q} --ids {output.ids:q}"
        " --first-rows {output.first_rows:q} --disliked {output.disliked:q}"
        " --summary {output.summary:q} --threads {threads} --log {log:q} <<< {params.settings:q}"


rule categories:
    """Read the categories of the log's items."""
    input:
        raw=lambda w: DATASETS[w.dataset].input_files(DATASETS[w.dataset].categories.table),
        ids=str(rules.ingest.output.ids),
    output:
        matrix="results/work/{dataset}/categories.npz",
        summary="results/work/{dataset}/categories.json",
    log:
        "results/work/{dataset}/logs/categories.log",
    wildcard_constraints:
        dataset=one_of(name for name, dataset in DATASETS.items() if dataset.categories),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(per_input_mb=20),
        runtime=needs.minutes(per_input_mb=0.05),
        estimated_seconds=needs.categories_seconds,
    params:
        script=command("categories"),
        settings=job_settings("categories", lambda w: DATASETS[w.dataset].categories),
    shell:
        "{params.script} --ids {input.ids:q} --matrix {output.matrix:q}"
        " --summary {output.summary:q} --log {log:q} <<< {params.settings:q}"
