for study in STUDIES:
    name, costs = study.name, TrialResources(study, CORES)
    folds = [f"{{model}}/{{history}}/fold-{fold}" for fold in study.protocol.folds]
    by_fold = {
        "trial_results": [f"results/{name}/work/fits/{fold}.npz" for fold in folds],
        "lists": [f"results/{name}/lists/{fold}.parquet" for fold in folds],
        "user_metrics": [f"results/{name}/user_metrics/{fold}.parquet" for fold in folds],
    }

    rule:
        """Tune one model at one history, and run it with every seed and re-ranker, in each fold."""
        name:
            f"fit_{name}"
        input:
            samples=partial(samples_of_trial, study),
            ids=of_dataset(rules.ingest.output.ids, study),
            categories=categories_of(study),
            signal_results=partial(results_of_signals, study),
            parts=lambda w, study=study: parts_of(study, w.model),
        output:
            **by_fold,
            cache=directory(f"results/{name}/work/fits/{{model}}/{{history}}/cache"),
        log:
            f"results/{name}/work/logs/fit/{{model}}/{{history}}.log",
        wildcard_constraints:
            model=one_of(study.experiment.models),
            history=one_of({history.name for _, history in study.experiment.trials}),
        group:
            costs.group
        conda:
            ENVIRONMENT
        threads: costs.threads
        resources:
            mem_mb=costs.mem_mb,
            runtime=costs.runtime,
            gpu=costs.gpu,
            estimated_seconds=costs.seconds,
        params:
            script=command("fit", has_small_log=study.dataset.is_small),
            settings=job_settings("fit", study.fit_settings),
            memory_gb=lambda wildcards, input: PLAN.config.limits.memory_gb,
            blocks=costs.block_count,
        shell:
            "{params.script} --samples {input.samples:q} --ids {input.ids:q}"
            " --categories {input.categories:q} --signal-results {input.signal_results:q}"
            " --parts {input.parts:q} --blocks {params.blocks}"
            " --trial-results {output.trial_results:q}"
            " --lists {output.lists:q} --user-metrics {output.user_metrics:q}"
            " --cache {output.cache:q} --memory-gb {params.memory_gb} --threads {threads}"
            " --log {log:q} <<< {params.settings:q}"

    if study.experiment.outside_lists:

        rule:
            """Measure the lists that another system made, in each fold."""
            name:
                f"outside_{name}"
            input:
                samples=partial(samples_of_trial, study),
                ids=of_dataset(rules.ingest.output.ids, study),
                categories=categories_of(study),
            output:
                **by_fold,
            log:
                f"results/{name}/work/logs/fit/{{model}}/{{history}}.log",
            wildcard_constraints:
                model=one_of(study.experiment.outside_lists),
                history=OUTSIDE.name,
            group:
                "fits" if study.dataset.is_small else None
            conda:
                ENVIRONMENT
            resources:
                mem_mb=needs.outside_lists_memory(study),
                runtime=needs.minutes(),
            params:
                script=command("outside"),
                settings=job_settings("outside", study.outside_settings),
            shell:
                "{params.script} --samples {input.samples:q} --ids {input.ids:q}"
                " --categories {input.categories:q} --trial-results {output.trial_results:q}"
                " --lists {output.lists:q} --user-metrics {output.user_metrics:q}"
                " --log {log:q} <<< {params.settings:q}"
