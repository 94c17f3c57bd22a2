# One job draws all of a study's figures, since starting matplotlib costs more than a figure.
for name in PLAN.names("figures"):
    FIGURES = stage("figures", name)

    rule:
        name:
            f"figures_{name}"
        input:
            FIGURES.inputs,
        output:
            FIGURES.outputs,
        log:
            StudyPaths(name).log("figures"),
        group:
            FIGURES.group
        conda:
            ENVIRONMENT
        threads: FIGURES.threads
        resources:
            mem_mb=FIGURES.mem_mb,
            runtime=FIGURES.runtime,
        params:
            launch=FIGURES.launch,
            spec=FIGURES.spec,
        shell:
            "{params.launch} {params.spec:q} {log:q}"


for name in PLAN.names("panels"):
    PANELS = stage("panels", name)

    rule:
        name:
            f"panels_{name}"
        input:
            PANELS.inputs,
        output:
            PANELS.outputs,
        log:
            StudyPaths(name).log("panels"),
        localrule: True
        conda:
            ENVIRONMENT
        threads: PANELS.threads
        resources:
            mem_mb=PANELS.mem_mb,
            runtime=PANELS.runtime,
        params:
            launch=PANELS.launch,
            spec=PANELS.spec,
        shell:
            "{params.launch} {params.spec:q} {log:q}"


REPORT = stage("report")


rule report:
    """Gather the findings, figures and tables in one page."""
    input:
        REPORT.inputs,
    output:
        STUDY.report,
    log:
        STUDY.log("report"),
    wildcard_constraints:
        study=REPORT.owners,
    group:
        REPORT.group
    conda:
        ENVIRONMENT
    threads: REPORT.threads
    resources:
        mem_mb=REPORT.mem_mb,
        runtime=REPORT.runtime,
    params:
        launch=REPORT.launch,
        spec=REPORT.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"
