for study in STUDIES:
    name, protocol = study.name, study.protocol

    rule:
        """Prepare the log, and number its windows."""
        name:
            f"timeline_{name}"
        input:
            dataset=of_dataset(rules.ingest.output, study),
        output:
            rows=f"results/{name}/work/timeline.parquet",
            summary=f"results/{name}/work/timeline.json",
        log:
            f"results/{name}/work/logs/timeline.log",
        conda:
            ENVIRONMENT
        threads: 1 if study.dataset.is_small else min(4, max(1, CORES // len(STUDIES)))
        resources:
            mem_mb=needs.timeline_memory(study),
            runtime=needs.minutes(),
            estimated_seconds=needs.cutting_seconds,
        params:
            script=command("timeline"),
            settings=job_settings("timeline", study.timeline_settings),
        shell:
            "{params.script} --dataset {input.dataset:q} --rows {output.rows:q}"
            " --summary {output.summary:q} --threads {threads} --log {log:q} <<< {params.settings:q}"

    rule:
        """Refuse a length or an interval that the log cannot give, before any table is replaced."""
        name:
            f"span_{name}"
        input:
            timeline=made_by("timeline", name).summary,
            rows=made_by("timeline", name).rows,
        output:
            span=f"results/{name}/work/span.json",
        log:
            f"results/{name}/work/logs/span.log",
        priority: 10
        localrule: True
        conda:
            ENVIRONMENT
        params:
            script=command("span"),
            settings=job_settings("span", study.span_settings),
        shell:
            "{params.script} --timeline {input.timeline:q} --rows {input.rows:q}"
            " --span {output.span:q} --log {log:q} <<< {params.settings:q}"

    rule:
        """Cut one window length, or all periods, and save which rows are trained and tested on."""
        name:
            f"sample_{name}"
        input:
            dataset=of_dataset(rules.ingest.output, study),
            timeline=made_by("timeline", name),
        output:
            samples=[f"results/{name}/work/samples/{file}.npz" for file in protocol.sample_names],
            split_tables=[f"results/{name}/{file}.parquet" for file in protocol.split_table_names],
        log:
            f"results/{name}/work/logs/{'sample/{job}' if any(protocol.jobs) else 'sample'}.log",
        wildcard_constraints:
            job=one_of(protocol.jobs),
        group:
            "samples" if study.dataset.is_small else None
        conda:
            ENVIRONMENT
        resources:
            mem_mb=needs.memory_by_rows(110, more_mb=100),
            runtime=needs.minutes(per_input_mb=0.02 * len(protocol.sample_names)),
            estimated_seconds=needs.cutting_seconds,
        params:
            script=command("sample"),
            settings=job_settings("sample", study.sample_settings),
            job=lambda w: w.get("job", ""),
        shell:
            "{params.script} --dataset {input.dataset:q} --timeline {input.timeline:q}"
            " --job={params.job:q} --samples {output.samples:q} --split-tables {output.split_tables:q}"
            " --log {log:q} <<< {params.settings:q}"
