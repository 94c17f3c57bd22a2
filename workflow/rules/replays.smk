# Both the replays and the jobs of ages.smk need the result of `choose`.


for study in STUDIES:
    if not (study.replayed_intervals or study.splitting.ages):
        continue
    name = study.name

    rule:
        """Apply the verdict's rule in each fold, to learn which settings are to be fitted again."""
        name:
            f"choose_{name}"
        input:
            span=made_by("span", name).span,
            samples=samples_of(study),
            dataset=of_dataset(rules.ingest.output, study),
            trial_results=fits_of(study, "trial_results"),
        output:
            plan=f"results/{name}/work/replays/plan.json",
        log:
            f"results/{name}/work/logs/choose.log",
        conda:
            ENVIRONMENT
        resources:
            mem_mb=needs.results_memory(),
            runtime=needs.minutes(),
        params:
            script=command("choose"),
            settings=job_settings("choose", study.choose_settings),
        shell:
            "{params.script} --span {input.span:q} --samples {input.samples:q}"
            " --dataset {input.dataset:q} --trial-results {input.trial_results:q}"
            " --plan {output.plan:q} --log {log:q} <<< {params.settings:q}"


for study in STUDIES:
    if not study.replayed_intervals:
        continue
    name, costs = study.name, ModelResources(study)
    job = "period-{period}" if study.splitting.replayed_periods else "all-periods"

    rule:
        """Replay those settings through a recommender whose lists are refreshed at one interval."""
        name:
            f"replay_{name}"
        input:
            plan=made_by("choose", name).plan,
            dataset=of_dataset(rules.ingest.output, study),
            timeline=made_by("timeline", name),
            samples=samples_of(study),
            categories=categories_of(study),
        output:
            results=f"results/{name}/work/replays/{{every}}/{job}.npz",
        log:
            f"results/{name}/work/logs/replay/{{every}}-{job}.log",
        wildcard_constraints:
            every=one_of(study.replayed_intervals),
            period=r"\d+",
        conda:
            ENVIRONMENT
        threads: costs.stated_threads
        resources:
            mem_mb=costs.mem_mb,
            runtime=costs.runtime,
            gpu=costs.gpu,
        params:
            script=command("replay"),
            settings=job_settings("replay", study.replay_settings),
            period=lambda w: w.get("period", ""),
        shell:
            "{params.script} --plan {input.plan:q} --dataset {input.dataset:q}"
            " --timeline {input.timeline:q} --samples {input.samples:q}"
            " --categories {input.categories:q} --every {wildcards.every:q}"
            " --period={params.period:q} --results {output.results:q} --model-threads {threads}"
            " --log {log:q} <<< {params.settings:q}"
