DOWNLOAD = stage("download")


rule download:
    """Fetch a publisher's file. Compute nodes often cannot reach the internet."""
    output:
        DOWNLOADS / "{source}" / "{file}",
    log:
        DatasetPaths("downloads").log("{source}-{file}"),
    wildcard_constraints:
        source=DOWNLOAD.owners,
        file=DOWNLOAD.files,
    localrule: True
    conda:
        ENVIRONMENT
    threads: DOWNLOAD.threads
    resources:
        mem_mb=DOWNLOAD.mem_mb,
        runtime=DOWNLOAD.runtime,
    params:
        launch=DOWNLOAD.launch,
        spec=DOWNLOAD.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"


INGEST = stage("ingest")


rule ingest:
    """Read a raw log, or generate a synthetic one."""
    input:
        INGEST.inputs,
    output:
        events=DATASET.events,
        ids=DATASET.ids,
        about=DATASET.about,
    log:
        DATASET.log("ingest"),
    wildcard_constraints:
        dataset=INGEST.owners,
    conda:
        ENVIRONMENT
    threads: INGEST.threads
    resources:
        mem_mb=INGEST.mem_mb,
        runtime=INGEST.runtime,
    params:
        launch=INGEST.launch,
        spec=INGEST.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"


CATEGORIES = stage("categories")


rule categories:
    """Read the categories of the log's items."""
    input:
        CATEGORIES.inputs,
    output:
        matrix=DATASET.categories,
        about=DATASET.categories_about,
    log:
        DATASET.log("categories"),
    wildcard_constraints:
        dataset=CATEGORIES.owners,
    conda:
        ENVIRONMENT
    threads: CATEGORIES.threads
    resources:
        mem_mb=CATEGORIES.mem_mb,
        runtime=CATEGORIES.runtime,
    params:
        launch=CATEGORIES.launch,
        spec=CATEGORIES.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"
