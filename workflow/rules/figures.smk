for study in STUDIES:
    name, figures = study.name, study.outline.all_figures
    # The trials' results are large, and a job asks for memory by the size of its inputs.
    reads_trials = any(figure.reads_trial_results for figure in figures)

    rule:
        """Ask Snakemake for its graph of this study's jobs. A conda environment has no Snakemake."""
        name:
            f"graph_{name}"
        input:
            dataset=of_dataset(rules.ingest.output, study),
            categories=categories_of(study),
        output:
            graph=f"results/{name}/work/graph.json",
        log:
            f"results/{name}/work/logs/graph.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            script=command("graph", uses_conda=False),
            settings=job_settings("graph", study.graph_settings),
        shell:
            "{params.script} --inputs {input:q} --graph {output.graph:q}"
            " --log {log:q} <<< {params.settings:q}"

    rule:
        """Draw all of a study's figures, since importing seaborn costs more than a figure."""
        name:
            f"figures_{name}"
        input:
            tables=made_by("tables", name).tables,
            trial_results=fits_of(study, "trial_results") if reads_trials else [],
            segments=made_by("tables", name).segments,
            ids=of_dataset(rules.ingest.output.ids, study),
            graph=[made_by("graph", name).graph for f in figures if f.kind == "workflow"],
        output:
            png=[f"results/{name}/figures/{figure.name}.png" for figure in figures],
            pdf=[f"results/{name}/figures/{figure.name}.pdf" for figure in figures],
            captions=f"results/{name}/work/captions.json",
        log:
            f"results/{name}/work/logs/figures.log",
        group:
            "summaries" if study.dataset.is_small else None
        conda:
            ENVIRONMENT
        resources:
            mem_mb=needs.memory(per_input_mb=2, more_mb=200),
            runtime=needs.minutes(),
        params:
            script=command("figures"),
            settings=job_settings("figures", study.figure_settings),
        shell:
            "{params.script} --tables {input.tables:q} --trial-results {input.trial_results:q}"
            " --segments {input.segments:q} --ids {input.ids:q} --graph {input.graph:q} --png {output.png:q}"
            " --pdf {output.pdf:q} --captions {output.captions:q} --log {log:q} <<< {params.settings:q}"

    rule:
        """Record the config, versions and files, and gather all findings in a page and in LaTeX."""
        name:
            f"report_{name}"
        input:
            sources=sources_of(study) + user_columns_of(study, "summary"),
            tables=made_by("tables", name).tables,
            trial_results=fits_of(study, "trial_results"),
            segments=made_by("tables", name).segments,
            ids=of_dataset(rules.ingest.output.ids, study),
            summary=made_by("tables", name).summary,
            images=made_by("figures", name).png,
            captions=made_by("figures", name).captions,
        output:
            manifest=f"results/{name}/manifest.json",
            page=f"results/{name}/report.html",
            paper=[f"results/{name}/paper/{file}" for file in Layout(study.experiment).files],
        log:
            f"results/{name}/work/logs/report.log",
        group:
            "summaries" if study.dataset.is_small else None
        conda:
            ENVIRONMENT
        resources:
            mem_mb=needs.memory(per_input_mb=2, more_mb=100),
            runtime=needs.minutes(),
        params:
            script=command("report"),
            settings=job_settings("report", study.report_settings(public_files(name))),
        shell:
            "{params.script} --sources {input.sources:q} --tables {input.tables:q}"
            " --trial-results {input.trial_results:q} --segments {input.segments:q} --ids {input.ids:q}"
            " --summary {input.summary:q} --images {input.images:q} --captions {input.captions:q}"
            " --manifest {output.manifest:q} --page {output.page:q} --paper {output.paper:q}"
            " --log {log:q} <<< {params.settings:q}"


for name, comparison in PLAN.comparisons.items():
    drawing = comparison.model_copy(update={"style": PLAN.config.figures})
    if panels := comparison_figures(comparison.experiments):

        rule:
            """Draw several studies in one set of panels."""
            name:
                f"panels_{name}"
            input:
                joined=made_by("compare", name).csv,
            output:
                png=[f"results/{name}/figures/{figure}.png" for figure in panels],
                pdf=[f"results/{name}/figures/{figure}.pdf" for figure in panels],
            log:
                f"results/{name}/work/logs/panels.log",
            localrule: True
            conda:
                ENVIRONMENT
            params:
                script=command("panels"),
                settings=job_settings("panels", drawing),
            shell:
                "{params.script} --joined {input.joined:q} --png {output.png:q} --pdf {output.pdf:q}"
                " --log {log:q} <<< {params.settings:q}"


for name, settings in PLAN.papers.items():
    members = [PLAN.studies[member.name] for member in settings.members]
    layout = Layout(settings.members[0].experiment)
    figures = [FigureEntry("paper", figure).name for figure in layout.paper.figures]

    rule:
        """Draw the figures and write the LaTeX of a paper on several studies."""
        name:
            f"paper_{name}"
        input:
            tables=[made_by("tables", study.name).tables for study in members],
            trial_results=[fits_of(study, "trial_results") for study in members],
            segments=[made_by("tables", study.name).segments for study in members],
            ids=[of_dataset(rules.ingest.output.ids, study) for study in members],
        output:
            png=[f"results/{name}/figures/{figure}.png" for figure in figures],
            pdf=[f"results/{name}/figures/{figure}.pdf" for figure in figures],
            paper=[f"results/{name}/paper/{file}" for file in layout.files],
            captions=f"results/{name}/work/captions.json",
        log:
            f"results/{name}/work/logs/paper.log",
        conda:
            ENVIRONMENT
        resources:
            mem_mb=needs.memory(per_input_mb=4, more_mb=200),
            runtime=needs.minutes(),
        params:
            script=command("paper"),
            settings=job_settings("paper", settings),
        shell:
            "{params.script} --tables {input.tables:q} --trial-results {input.trial_results:q}"
            " --segments {input.segments:q} --ids {input.ids:q} --png {output.png:q}"
            " --pdf {output.pdf:q} --paper {output.paper:q} --captions {output.captions:q}"
            " --log {log:q} <<< {params.settings:q}"
