for study in STUDIES:
    if not study.splitting.ages:
        continue
    name, costs = study.name, AgeResources(study)
    folder = age_folder(study)

    rule:
        """On a large log, make the recommended lists at one age, and keep them for the tables."""
        name:
            f"age_{name}"
        input:
            plan=made_by("choose", name).plan,
            dataset=of_dataset(rules.ingest.output, study),
            timeline=made_by("timeline", name),
            samples=samples_of(study),
            categories=categories_of(study),
        output:
            marker=f"{folder}/{MARKER}",
            cache=directory(f"{folder}/{CACHE}"),
        log:
            f"results/{name}/work/logs/age/{{split}}-{{age}}.log",
        wildcard_constraints:
            split=one_of(SPLITS),
            age=r"\d+",
        conda:
            ENVIRONMENT
        threads: costs.stated_threads
        resources:
            mem_mb=costs.mem_mb,
            runtime=costs.runtime,
            gpu=costs.gpu,
        params:
            script=command("age"),
            settings=job_settings("age", study.age_settings),
            fit_caches=fit_caches_of(study),
            downstream_cache=tables_cache_of(study),
        shell:
            "{params.script} --plan {input.plan:q} --dataset {input.dataset:q}"
            " --timeline {input.timeline:q} --samples {input.samples:q}"
            " --categories {input.categories:q} --fit-caches {params.fit_caches:q}"
            " --downstream-cache {params.downstream_cache:q}"
            " --split {wildcards.split} --age {wildcards.age}"
            " --marker {output.marker:q} --cache {output.cache:q} --model-threads {threads}"
            " --log {log:q} <<< {params.settings:q}"
