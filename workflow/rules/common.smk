# results/work/<dataset>/   a dataset as read, shared by its studies
# results/<study>/          public outputs, as docs/outputs.md describes them
# results/<study>/work/     intermediates, logs, and the stamps that tell what is stale
#
# A protocol decides which files a study has, so each study gets its own rules, such as fit_<study>.
# Every rule passes its files to a script as flags, and its typed settings on standard input.

import atexit
import gc
import math
import os
import re
import sys
import time
from functools import partial
from itertools import product
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

# The graph of jobs is many objects and no garbage, so looking for some wastes a fifth of a short run.
gc.set_threshold(200_000)
atexit.register(gc.freeze)

ROOT = Path(workflow.snakefile).resolve().parents[2]
if (ROOT / "src" / "driftcal").is_dir():
    sys.path.insert(0, str(ROOT / "src"))

from driftcal.errors import ERROR_MARK, DriftcalError
from driftcal.evaluation.parts import PART_TYPES
from driftcal.evaluation.trec_names import trec_names
from driftcal.jobs import commands, final_message, interruption, leftovers, retraining
from driftcal.jobs import resources as needs
from driftcal.jobs import snakemake_patches, stamps
from driftcal.jobs.commands import job_settings
from driftcal.jobs.model_resources import (
    AgeResources,
    ModelResources,
    PartResources,
    RetrainResources,
    TrialResources,
)
from driftcal.jobs.part_files import CACHE, MARKER
from driftcal.jobs.plan import Plan
from driftcal.jobs.runner import RELAYED
from driftcal.protocols.base import SPLITS
from driftcal.protocols.forward import period_name
from driftcal.protocols.histories.outside import OUTSIDE
from driftcal.reporting.outline import FigureEntry, comparison_figures
from driftcal.reporting.paper.layout import Layout
from driftcal.serving.file_names import MODEL_FILES, TABLES

STARTED = time.time()
try:
    snakemake_patches.install()
    PLAN = Plan(config, workflow.overwrite_configfiles, ROOT / "config.yaml")
except DriftcalError as error:
    sys.exit(final_message.refusal(f"{ERROR_MARK}{error}"))
if workflow.remote_exec:
    # A node is not told the Slurm profile's limit, and would start a group's jobs all at once.
    workflow.register_resource("lane", 1)
else:
    for warning in PLAN.warnings:
        print(f"Warning: {warning}", file=sys.stderr)

DATASETS, STUDIES = PLAN.datasets, list(PLAN.studies.values())
SHIPPING_STUDIES = [study for study in STUDIES if study.protocol.has_cutoff]
NAMES = [*PLAN.studies, *PLAN.comparisons]
CORES = 1 if workflow.remote_exec else workflow.resource_settings.cores or 1
ENVIRONMENT = str(ROOT / "envs" / "driftcal.yaml")
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
INVOCATION = final_message.Invocation(
    PLAN.configfiles, workflow.config_settings.config_args or [], workflow.overwrite_workdir
)
command = partial(commands.command, uses_conda=USES_CONDA)


def one_of(names):
    """A pattern for a wildcard that matches these names, and nothing if there are none."""
    return "|".join(map(re.escape, names)) or "(?!)"


def made_by(rule, name):
    """The outputs of a study's or a comparison's rule, or none if it has no such rule.

    They are plain text. Snakemake's own objects name their rule, which a module may have renamed.
    """
    if not rules.has(f"{rule}_{name}"):
        return []
    output = getattr(rules, f"{rule}_{name}").output
    return type(output)(output, plainstr=True)


def of_dataset(patterns, study):
    """The outputs of a dataset's rule, for the dataset of this study."""
    return expand(patterns, dataset=study.study.dataset)


def categories_of(study, output="matrix"):
    return of_dataset(rules.categories.output[output], study) if study.dataset.categories else []


def sources_of(study):
    """The summaries of the tables that were read."""
    return of_dataset(rules.ingest.output.summary, study) + categories_of(study, "summary")


def user_columns_of(study, output):
    """One output of the job that reads the study's `segments`, if it has that key."""
    return [made_by("segments", study.name)[output]] if study.study.segments else []


def samples_of(study, output="samples"):
    return expand(made_by("sample", study.name)[output], job=study.protocol.jobs)


def samples_of_trial(study, wildcards):
    names = study.sample_names(wildcards.model, wildcards.history)
    return [f"results/{study.name}/work/samples/{name}.npz" for name in names]


def results_of_signals(study, wildcards):
    """The results of the models that a fit's model takes as signals, which say how to fit them."""
    return [
        f"results/{study.name}/work/fits/{model}/{history.name}/fold-{fold}.npz"
        for model, history in study.signal_trials(wildcards.model)
        for fold in study.protocol.folds
    ]


def fits_of(study, output):
    """One kind of output of all of a study's fits. Outside lists have theirs at the same paths."""
    patterns = [str(pattern) for pattern in made_by("fit", study.name)[output]]
    return [
        pattern.format(model=model, history=history.name)
        for model, history in study.experiment.systems
        for pattern in patterns
    ]


def part_folder(study, model, rule, part):
    return f"results/{study.name}/work/parts/{model}/{rule}/{part}"


def parts_of(study, model, before_stage=math.inf):
    """The markers of a model's parts, if its job is split."""
    return [
        f"{part_folder(study, model, part.rule, part.name)}/{MARKER}"
        for part in study.splitting.parts.get(model, {}).values()
        if part.stage < before_stage
    ]


def sample_of_part(study, kind, wildcards):
    part = study.splitting.parts[wildcards.model][kind.rule, wildcards.part]
    return [f"results/{study.name}/work/samples/{period_name(part.period)}.npz"]


def earlier_parts(study, kind, wildcards):
    return parts_of(study, wildcards.model, before_stage=kind.stage)


def fit_cache_of(study, model):
    """The cache of a model that learns its history, and so has a single `fit` job."""
    history = study.experiment.learned_history(model)
    return f"results/{study.name}/work/fits/{model}/{history.name}/{CACHE}"


def fit_caches_of(study):
    return [fit_cache_of(study, model) for model in study.experiment.models_that_learn_history]


def age_folder(study):
    """A pattern with the wildcards `split` and `age`."""
    return f"results/{study.name}/work/ages/{{split}}-{{age}}"


def tables_cache_of(study):
    """The cache of the job `tables`, which holds the older lists."""
    return f"results/{study.name}/work/ages/{CACHE}"


def ages_of(study):
    """The markers of the jobs that make older lists, if the log is large."""
    return expand(f"{age_folder(study)}/{MARKER}", split=SPLITS, age=study.splitting.ages)


def replays_of(study):
    """The results of a study's replays, at each interval of `refresh`."""
    patterns = list(made_by("replay", study.name))
    periods = study.splitting.replayed_periods or [None]
    return expand(patterns, every=study.replayed_intervals, period=periods)


def outputs(*stages, names=NAMES):
    """All outputs of these rules, for these studies and comparisons."""
    return [str(file) for name in names for rule in stages for file in made_by(rule, name)]


def public_files(name):
    """All that a study or a comparison has outside work/, but for its lists to deploy."""
    files = outputs("tables", "trec", "figures", "compare", "panels", "paper", names=[name])
    if study := PLAN.studies.get(name):
        files += [
            *samples_of(study, "split_tables"),
            *fits_of(study, "lists"),
            *fits_of(study, "user_metrics"),
        ]
        files += [f"results/{name}/manifest.json", f"results/{name}/report.html"]
        files += [f"results/{name}/paper/{file}" for file in Layout(study.experiment).files]
    return [file for file in files if not file.startswith(f"results/{name}/work/")]


def current_files():
    return {name: public_files(name) + outputs("refit", names=[name]) for name in NAMES}


def is_stale(rule_name):
    """Whether a rule without wildcards would run again."""
    made = getattr(rules, rule_name)
    return stamps.are_stale(made.output, made.params.settings(None, None), made.input)


def has_stale_lists(name):
    """Whether the study has lists to ship that are older than its verdict, its log or its config."""
    if not any(map(os.path.exists, made_by("refit", name))) or not is_stale(f"refit_{name}"):
        return False
    return not retraining.follows_verdict(PLAN.studies[name]) or is_stale(f"retrain_{name}")


def findings():
    if not final_message.is_up_to_date(workflow):
        return ""
    stale = [name for name in PLAN.studies if has_stale_lists(name)]
    paragraphs = final_message.findings(workflow.dag.jobs, current_files(), stale, INVOCATION)
    return "".join(f"\n{paragraph}\n" for paragraph in (*paragraphs, *PLAN.skipped))


def failure():
    return final_message.failure(list(workflow.dag.needrun_jobs()), STARTED, INVOCATION)


def lists_to_deploy(wildcards):
    if not outputs("refit"):
        sys.exit(f"{ERROR_MARK}the recommend target needs a study with protocol: forward")
    return outputs("refit")


def retraining_markers(wildcards):
    try:
        studies = retraining.studies_to_retrain(
            SHIPPING_STUDIES, workflow.dag_settings.targets, INVOCATION
        )
    except DriftcalError as error:
        sys.exit(f"{ERROR_MARK}{error}")
    files = [made_by("retrain", study.name) for study in studies]
    for of_study in files:
        # Snakemake makes only what is asked for, so it would not notice that another file is gone.
        if not all(map(os.path.exists, of_study)):
            Path(of_study.marker).unlink(missing_ok=True)
    return [of_study.marker for of_study in files]


final_message.pending.append(findings)
