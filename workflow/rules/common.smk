import os
import sys
import time
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

ROOT = Path(workflow.snakefile).parents[2]
if (ROOT / "src" / "driftcal").is_dir():
    sys.path.insert(0, str(ROOT / "src"))

from driftcal.data.locate import DOWNLOADS
from driftcal.errors import DriftcalError
from driftcal.paths import DatasetPaths, StudyPaths
from driftcal.pipeline import messages
from driftcal.pipeline.job import ERROR_MARK, RELAYED
from driftcal.pipeline.plan import Plan, resolve
from driftcal.pipeline.stages import Site, Stage


def checked(make):
    """A problem that the user can fix ends the run with its message alone."""
    try:
        return make()
    except DriftcalError as error:
        sys.exit(f"{ERROR_MARK}{error}")


def stage(name, study=None):
    return Stage(PLAN, SITE, name, study)


def relay_errors():
    os.environ[RELAYED] = "1"


def show_findings():
    made = (path for job in workflow.dag.jobs for path in job.output)
    print(messages.findings(PLAN, made), flush=True)


def show_failures():
    print(messages.failures(STARTED), file=sys.stderr, flush=True)


if workflow.remote_exec:
    # A node is not told the Slurm profile's limit, and would start a group's jobs all at once.
    workflow.register_resource("lane", 1)

STARTED = time.time()
PLAN = checked(lambda: Plan(resolve(config, workflow.overwrite_configfiles, ROOT / "config.yaml")))
SITE = Site(
    scripts=ROOT / "workflow" / "scripts",
    cores=1 if workflow.remote_exec else workflow.resource_settings.cores or 1,
    uses_conda=DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method,
    ancient=ancient,
)
ENVIRONMENT = str(ROOT / "envs" / "driftcal.yaml")
DATASET, STUDY = DatasetPaths("{dataset}"), StudyPaths("{study}")
FIT = "{model}", "{history}", "{fold}"
