# driftcal: how much history to train a recommender on, and how to re-rank it.
#
# Targets: all (the default), windows, tables, figures and recommend. driftcal.paths has the layout
# of results/, and driftcal.pipeline works out each job's inputs, settings and resources.


include: "workflow/rules/common.smk"


rule all:
    """Everything but the recommendations."""
    input:
        PLAN.everything,
    message:
        "all studies"


include: "workflow/rules/targets.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/samples.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"


onstart:
    relay_errors()


onsuccess:
    show_findings()


onerror:
    show_failures()
