# driftcal: how much history to train a recommender on, and how to re-rank it.
#
# Targets: all (the default), windows, tables, figures, recommend, retrain and clean.


include: "workflow/rules/common.smk"


rule all:
    """Everything but the recommendations."""
    input:
        lambda wildcards: [file for name in NAMES for file in public_files(name)],
    message:
        "all studies"


include: "workflow/rules/data.smk"
include: "workflow/rules/samples.smk"
include: "workflow/rules/parts.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/replays.smk"
include: "workflow/rules/ages.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/shipping.smk"
include: "workflow/rules/targets.smk"


onstart:
    os.environ[RELAYED] = "1"
    interruption.watch()


onsuccess:
    print(final_message.unshown(), end="", flush=True)


onerror:
    print(failure(), file=sys.stderr, flush=True)
