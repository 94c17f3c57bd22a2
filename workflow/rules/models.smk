TUNE = stage("tune")


rule tune:
    """Search one model's whole grid at one history setting and fold."""
    input:
        TUNE.inputs,
    output:
        STUDY.tuning(*FIT),
    log:
        STUDY.log("tune", *FIT),
    wildcard_constraints:
        study=TUNE.owners,
    group:
        TUNE.group
    conda:
        ENVIRONMENT
    threads: TUNE.threads
    resources:
        mem_mb=TUNE.mem_mb,
        runtime=TUNE.runtime,
        gpu=TUNE.gpu,
    params:
        launch=TUNE.launch,
        spec=TUNE.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"


EVALUATE = stage("evaluate")


rule evaluate:
    """Run the tuned model with every seed and re-ranker setting."""
    input:
        EVALUATE.inputs,
    output:
        outcome=STUDY.outcome(*FIT),
        lists=STUDY.lists(*FIT),
        user_metrics=STUDY.user_metrics(*FIT),
    log:
        STUDY.log("evaluate", *FIT),
    wildcard_constraints:
        study=EVALUATE.owners,
    group:
        EVALUATE.group
    conda:
        ENVIRONMENT
    threads: EVALUATE.threads
    resources:
        mem_mb=EVALUATE.mem_mb,
        runtime=EVALUATE.runtime,
        gpu=EVALUATE.gpu,
    params:
        launch=EVALUATE.launch,
        spec=EVALUATE.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"


RANKS = stage("ranks")


rule ranks:
    """Take forward and backward ranks for three items."""
    input:
        RANKS.inputs,
    output:
        STUDY.ranks("{model}"),
    log:
        STUDY.log("ranks", "{model}"),
    wildcard_constraints:
        study=RANKS.owners,
    group:
        RANKS.group
    conda:
        ENVIRONMENT
    threads: RANKS.threads
    resources:
        mem_mb=RANKS.mem_mb,
        runtime=RANKS.runtime,
        gpu=RANKS.gpu,
    params:
        launch=RANKS.launch,
        spec=RANKS.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"


REFIT = stage("refit")


rule refit:
    """Refit the recommended setting up to the last event, and write its lists."""
    input:
        REFIT.inputs,
    output:
        STUDY.recommendations,
    log:
        STUDY.log("refit"),
    wildcard_constraints:
        study=REFIT.owners,
    conda:
        ENVIRONMENT
    threads: REFIT.threads
    resources:
        mem_mb=REFIT.mem_mb,
        runtime=REFIT.runtime,
        gpu=REFIT.gpu,
    params:
        launch=REFIT.launch,
        spec=REFIT.spec,
    shell:
        "{params.launch} {params.spec:q} {log:q}"
