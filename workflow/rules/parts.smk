# On a large log, most of the work of blend's `fit` job is done beforehand, in parts. Each kind of
# part has a rule, and src/driftcal/evaluation/parts.py says what they do.


for study, kind in product(STUDIES, PART_TYPES):
    if not study.splitting.parts:
        continue
    name, costs = study.name, PartResources(study, kind=kind)
    folder = part_folder(study, "{model}", kind.rule, "{part}")

    rule:
        """Do one part of a model's work, and keep it for the model's `fit` job."""
        name:
            f"{kind.rule}_{name}"
        input:
            samples=partial(sample_of_part, study, kind),
            ids=of_dataset(rules.ingest.output.ids, study),
            categories=categories_of(study),
            earlier_parts=partial(earlier_parts, study, kind),
        output:
            marker=f"{folder}/{MARKER}",
            cache=directory(f"{folder}/{CACHE}"),
        log:
            f"results/{name}/work/logs/{kind.rule}/{{model}}/{{part}}.log",
        wildcard_constraints:
            model=one_of(study.splitting.parts),
            part="[^/]+",
        conda:
            ENVIRONMENT
        threads: costs.threads
        resources:
            mem_mb=costs.mem_mb,
            runtime=costs.runtime,
        params:
            script=command("part"),
            settings=job_settings("part", study.part_settings),
            kind=kind.rule,
            downstream_cache=lambda w, study=study: fit_cache_of(study, w.model),
            blocks=costs.block_count,
            memory_gb=lambda wildcards, input: PLAN.config.limits.memory_gb,
        shell:
            "{params.script} --sample {input.samples:q} --ids {input.ids:q}"
            " --categories {input.categories:q} --earlier-parts {input.earlier_parts:q}"
            " --downstream-cache {params.downstream_cache:q}"
            " --rule {params.kind} --part {wildcards.part:q}"
            " --blocks {params.blocks} --marker {output.marker:q} --cache {output.cache:q}"
            " --memory-gb {params.memory_gb} --threads {threads}"
            " --log {log:q} <<< {params.settings:q}"
