"""`driftcal run` answers with one line where Snakemake would print a traceback."""

import os

import pytest
import yaml
from support.project import RUN, config

from driftcal.cli.main import main


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--config", "studies.s.top_k=5"], "cannot use --config studies.s.top_k=5"),
        (["--config", "junk"], "cannot use --config junk"),
        (["--configfile", "gone.yaml"], "cannot read the config gone.yaml"),
        (["--no-such-flag"], "unrecognized arguments: --no-such-flag"),
    ],
)
def test_a_wrong_argument_gets_one_line(project, arguments, message):
    with pytest.raises(SystemExit, match=f"^driftcal error: {message}"):
        main(["run", *arguments])


def test_a_comma_in_place_of_a_list_gets_one_line(project):
    text = yaml.safe_dump(config(models="MODELS"))
    text = text.replace("MODELS", "{ease: {regularization: 1, 5}}")
    (project.folder / "config.yaml").write_text(text)
    assert "Put several values in brackets" in project.call_in_process(main, ["run"], ok=False)


def test_a_read_only_folder_gets_one_line(project):
    (project.folder / "config.yaml").write_text(yaml.safe_dump(config()))
    project.folder.chmod(0o555)
    # Root may write anywhere, until it gives that up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    assert "driftcal error: cannot write to" in project.call([*unprivileged, *RUN], ok=False)
