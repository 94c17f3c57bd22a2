# Two rules write the same files. The target recommend asks for those, and gets the rule refit. The
# target retrain asks for a marker, which only the rule retrain makes.

for study in SHIPPING_STUDIES:
    name, costs, retrain_costs = study.name, ModelResources(study), RetrainResources(study)
    shipped_files = {
        "tables": expand(f"results/{name}/{{t}}.{{kind}}", t=TABLES, kind=["parquet", "csv"]),
        "model": [f"results/{name}/deploy/model/{file}" for file in MODEL_FILES],
        "shipment": str(study.shipment_path),
        "scorecard": f"results/{name}/deploy/scorecard.csv",
        "summary": f"results/{name}/deploy/summary.txt",
    }

    rule:
        """Fit the recommended setting up to the last event, and ship its lists and its model."""
        name:
            f"refit_{name}"
        input:
            verdict=f"results/{name}/tables/verdict.json",
            folds=f"results/{name}/tables/folds.csv",
            trial_results=fits_of(study, "trial_results"),
            dataset=of_dataset(rules.ingest.output, study),
            categories=categories_of(study),
            samples=samples_of(study)[:1],  # Only its size is read, for the resources.
        output:
            **shipped_files,
        log:
            f"results/{name}/work/logs/refit.log",
        conda:
            ENVIRONMENT
        threads: costs.stated_threads
        resources:
            mem_mb=costs.mem_mb,
            runtime=costs.runtime,
            gpu=costs.gpu,
        params:
            script=command("refit"),
            settings=job_settings("refit", study.refit_settings),
        shell:
            "{params.script} --verdict {input.verdict:q} --folds {input.folds:q}"
            " --samples {input.samples:q} --trial-results {input.trial_results:q}"
            " --dataset {input.dataset:q} --categories {input.categories:q}"
            " --tables {output.tables:q} --model {output.model:q}"
            " --shipment {output.shipment:q} --scorecard {output.scorecard:q}"
            " --summary {output.summary:q} --threads {threads}"
            " --log {log:q} <<< {params.settings:q}"

    if study.shipment_path.exists():

        rule:
            """Fit the setting that was last shipped on the newest rows, without the study."""
            name:
                f"retrain_{name}"
            input:
                dataset=of_dataset(rules.ingest.output, study),
                categories=categories_of(study),
                sources=sources_of(study),
            output:
                **shipped_files,
                marker=f"results/{name}/work/retrained",
            log:
                f"results/{name}/work/logs/retrain.log",
            conda:
                ENVIRONMENT
            threads: retrain_costs.stated_threads
            resources:
                mem_mb=retrain_costs.mem_mb,
                runtime=retrain_costs.runtime,
                gpu=retrain_costs.gpu,
            params:
                script=command("retrain"),
                settings=job_settings("retrain", study.retrain_settings),
            shell:
                "{params.script} --sources {input.sources:q} --marker {output.marker:q}"
                " --dataset {input.dataset:q} --categories {input.categories:q}"
                " --tables {output.tables:q} --model {output.model:q}"
                " --shipment {output.shipment:q} --scorecard {output.scorecard:q}"
                " --summary {output.summary:q} --threads {threads}"
                " --log {log:q} <<< {params.settings:q}"

        workflow.ruleorder(f"refit_{name}", f"retrain_{name}")
