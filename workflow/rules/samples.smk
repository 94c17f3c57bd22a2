TIMELINE = stage("timeline")


rule timeline:
    """Prepare the log, and number its windows."""
    input:
        TIMELINE.inputs,
    output:
        rows=STUDY.timeline,
        about=STUDY.timeline_about,
    log:
        STUDY.log("timeline"),
    wildcard_constraints:
        study=TIMELINE.owners,
    conda:
        ENVIRONMENT
    threads: TIMELINE.threads
    resources:
        mem_mb=TIMELINE.mem_mb,
        runtime=TIMELINE.runtime,
    params:
        launch=TIMELINE.launch,
        spec=TIMELINE.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"


WINDOW = stage("window")


rule window:
    """Cut an in_window sample."""
    input:
        WINDOW.inputs,
    output:
        sample=STUDY.sample("window-{length}"),
        table=STUDY.window("{length}"),
    log:
        STUDY.log("window", "{length}"),
    wildcard_constraints:
        study=WINDOW.owners,
    group:
        WINDOW.group
    conda:
        ENVIRONMENT
    threads: WINDOW.threads
    resources:
        mem_mb=WINDOW.mem_mb,
        runtime=WINDOW.runtime,
    params:
        launch=WINDOW.launch,
        spec=WINDOW.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"


SAMPLE = stage("sample")


rule sample:
    """Take the whole log as the random protocol's sample."""
    input:
        SAMPLE.inputs,
    output:
        STUDY.sample("all"),
    log:
        STUDY.log("sample"),
    wildcard_constraints:
        study=SAMPLE.owners,
    group:
        SAMPLE.group
    conda:
        ENVIRONMENT
    threads: SAMPLE.threads
    resources:
        mem_mb=SAMPLE.mem_mb,
        runtime=SAMPLE.runtime,
    params:
        launch=SAMPLE.launch,
        spec=SAMPLE.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"


PERIOD = stage("period")


rule period:
    """Cut what is known before one of the forward protocol's periods."""
    input:
        PERIOD.inputs,
    output:
        sample=STUDY.sample("period-{period}"),
        about=STUDY.sample_about("period-{period}"),
    log:
        STUDY.log("period", "{period}"),
    wildcard_constraints:
        study=PERIOD.owners,
    group:
        PERIOD.group
    conda:
        ENVIRONMENT
    threads: PERIOD.threads
    resources:
        mem_mb=PERIOD.mem_mb,
        runtime=PERIOD.runtime,
    params:
        launch=PERIOD.launch,
        spec=PERIOD.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"


SPAN = stage("span")


rule span:
    """Refuse a length beyond the log's span before models spend time on it."""
    input:
        SPAN.inputs,
    output:
        STUDY.span("{length}"),
    log:
        STUDY.log("span", "{length}"),
    wildcard_constraints:
        study=SPAN.owners,
    priority: 10
    localrule: True
    conda:
        ENVIRONMENT
    threads: SPAN.threads
    resources:
        mem_mb=SPAN.mem_mb,
        runtime=SPAN.runtime,
    params:
        launch=SPAN.launch,
        spec=SPAN.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"


SPLITS = stage("splits")


rule splits:
    """Save which rows are trained, validated and tested on."""
    input:
        SPLITS.inputs,
    output:
        STUDY.splits("{name}"),
    log:
        STUDY.log("splits", "{name}"),
    wildcard_constraints:
        study=SPLITS.owners,
    group:
        SPLITS.group
    conda:
        ENVIRONMENT
    threads: SPLITS.threads
    resources:
        mem_mb=SPLITS.mem_mb,
        runtime=SPLITS.runtime,
    params:
        launch=SPLITS.launch,
        spec=SPLITS.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"
