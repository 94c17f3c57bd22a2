for study in STUDIES:
    name, experiment = study.name, study.experiment
    # To measure older lists, this job fits the recommended model again, unless other jobs have.
    refits = "retraining.csv" in study.outline.tables and not study.splitting.makes_all_ages
    costs = ModelResources(study)

    if study.study.segments:

        rule:
            """Read the file that divides the users into segments, before the fits if it can."""
            name:
                f"segments_{name}"
            input:
                ids=of_dataset(rules.ingest.output.ids, study),
            output:
                columns=f"results/{name}/work/user_columns.parquet",
                summary=f"results/{name}/work/user_columns.json",
            log:
                f"results/{name}/work/logs/segments.log",
            priority: 10
            conda:
                ENVIRONMENT
            resources:
                mem_mb=needs.memory(per_input_mb=20, more_mb=250),
                runtime=needs.minutes(),
            params:
                script=command("segments"),
                settings=job_settings("segments", study.segment_settings),
            shell:
                "{params.script} --ids {input.ids:q} --columns {output.columns:q}"
                " --summary {output.summary:q} --log {log:q} <<< {params.settings:q}"

    rule:
        """Describe the data, and gather the results into tables, a verdict and a few sentences."""
        name:
            f"tables_{name}"
        input:
            dataset=of_dataset(rules.ingest.output, study),
            timeline=made_by("timeline", name),
            span=made_by("span", name).span,
            samples=samples_of(study),
            categories=categories_of(study),
            sources=sources_of(study) + user_columns_of(study, "summary"),
            user_columns=user_columns_of(study, "columns"),
            trial_results=fits_of(study, "trial_results"),
            replay_plan=made_by("choose", name),
            replays=replays_of(study),
            ages=ages_of(study),
        output:
            tables=[f"results/{name}/tables/{table}" for table in study.outline.tables],
            segments=f"results/{name}/segments.parquet",
            summary=f"results/{name}/summary.txt",
            cache=directory(tables_cache_of(study)),
        log:
            f"results/{name}/work/logs/tables.log",
        group:
            "summaries" if study.dataset.is_small and not refits else None
        conda:
            ENVIRONMENT
        threads: costs.stated_threads if refits else 1
        resources:
            mem_mb=costs.mem_mb if refits else needs.results_memory(),
            runtime=costs.runtime if refits else needs.minutes(),
            gpu=costs.gpu if refits else 0,
        params:
            script=command("tables", has_small_log=study.dataset.is_small),
            settings=job_settings("tables", study.table_settings),
            fit_caches=fit_caches_of(study),
        shell:
            "{params.script} --dataset {input.dataset:q} --timeline {input.timeline:q}"
            " --span {input.span:q} --samples {input.samples:q} --categories {input.categories:q}"
            " --trial-results {input.trial_results:q} --tables {output.tables:q} --summary {output.summary:q}"
            " --sources {input.sources:q} --user-columns {input.user_columns:q}"
            " --segments {output.segments:q} --ages {input.ages:q}"
            " --fit-caches {params.fit_caches:q} --cache {output.cache:q}"
            " --replay-plan {input.replay_plan:q} --replays {input.replays:q}"
            " --model-threads {threads} --log {log:q} <<< {params.settings:q}"

    if study.study.save_trec:

        rule:
            """Write the test lists as TREC runs, and what they should find as qrels."""
            name:
                f"trec_{name}"
            input:
                lists=fits_of(study, "lists"),
                samples=samples_of(study),
                ids=of_dataset(rules.ingest.output.ids, study),
            output:
                files=[f"results/{name}/{file}" for file in trec_names(experiment)],
            log:
                f"results/{name}/work/logs/trec.log",
            conda:
                ENVIRONMENT
            resources:
                mem_mb=needs.memory(per_input_mb=4),
                runtime=needs.minutes(per_input_mb=0.2),
            params:
                script=command("trec"),
                settings=job_settings("trec", study.result_settings),
            shell:
                "{params.script} --lists {input.lists:q} --samples {input.samples:q}"
                " --ids {input.ids:q} --files {output.files:q} --log {log:q} <<< {params.settings:q}"


for name, comparison in PLAN.comparisons.items():

    rule:
        """Join the tables of several studies."""
        name:
            f"compare_{name}"
        input:
            tables=[made_by("tables", member).tables for member in comparison.experiments],
        output:
            csv=expand(f"results/{name}/tables/{{t}}.csv", t=["dataset", "summary", "metrics"]),
            tex=expand(f"results/{name}/tables/{{t}}.tex", t=["dataset", "summary"]),
        log:
            f"results/{name}/work/logs/compare.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            script=command("compare"),
            settings=job_settings("compare", comparison),
        shell:
            "{params.script} --tables {input.tables:q} --joined {output.csv:q} {output.tex:q}"
            " --log {log:q} <<< {params.settings:q}"
