# Which tables a study has depends on its protocol, so these rules are made for each study.
for name in PLAN.names("describe"):
    DESCRIBE = stage("describe", name)

    rule:
        name:
            f"describe_{name}"
        input:
            DESCRIBE.inputs,
        output:
            DESCRIBE.outputs,
        log:
            StudyPaths(name).log("describe"),
        priority: 10
        conda:
            ENVIRONMENT
        threads: DESCRIBE.threads
        resources:
            mem_mb=DESCRIBE.mem_mb,
            runtime=DESCRIBE.runtime,
        params:
            launch=DESCRIBE.launch,
            spec=DESCRIBE.spec,
        shell:
            "{params.launch} {params.spec:q} {log:q}"


for name in PLAN.names("tables"):
    TABLES = stage("tables", name)

    rule:
        name:
            f"tables_{name}"
        input:
            TABLES.inputs,
        output:
            TABLES.outputs,
        log:
            StudyPaths(name).log("tables"),
        group:
            TABLES.group
        conda:
            ENVIRONMENT
        threads: TABLES.threads
        resources:
            mem_mb=TABLES.mem_mb,
            runtime=TABLES.runtime,
        params:
            launch=TABLES.launch,
            spec=TABLES.spec,
        shell:
            "{params.launch} {params.spec:q} {log:q}"


for name in PLAN.names("compare"):
    COMPARE = stage("compare", name)

    rule:
        name:
            f"compare_{name}"
        input:
            COMPARE.inputs,
        output:
            COMPARE.outputs,
        log:
            StudyPaths(name).log("compare"),
        localrule: True
        conda:
            ENVIRONMENT
        threads: COMPARE.threads
        resources:
            mem_mb=COMPARE.mem_mb,
            runtime=COMPARE.runtime,
        params:
            launch=COMPARE.launch,
            spec=COMPARE.spec,
        shell:
            "{params.launch} {params.spec:q} {log:q}"


MANIFEST = stage("manifest")


rule manifest:
    """Record the config, the versions and the inputs' hashes."""
    input:
        MANIFEST.inputs,
    output:
        STUDY.manifest,
    log:
        STUDY.log("manifest"),
    wildcard_constraints:
        study=MANIFEST.owners,
    group:
        MANIFEST.group
    conda:
        ENVIRONMENT
    threads: MANIFEST.threads
    resources:
        mem_mb=MANIFEST.mem_mb,
        runtime=MANIFEST.runtime,
    params:
        launch=MANIFEST.launch,
        spec=MANIFEST.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"
