"""driftcal as a module of the user's own Snakefile."""

import snakemake.cli
from support.project import SNAKEMAKE, config
from support.shop import SHIPPED, STUDIED

OWN_RULE = """
rule mine:
    default_target: True
    input: "results/s/tables/verdict.json"
    output: "copy.json"
    shell: "cp {input} {output}"
"""


def write_snakefile(project, given, own_rules=""):
    (project.folder / "Snakefile").write_text(
        "import driftcal\n"
        f"module history:\n    snakefile: driftcal.snakefile()\n    config: {given!r}\n"
        f"use rule * from history as history_*\n{own_rules}"
    )


def snakemake_in_process(project, *arguments):
    # The default scheduler would start a solver for every job.
    options = ["--cores", "1", "--scheduler", "greedy"]
    return project.call_in_process(snakemake.cli.main, [*options, *arguments])


def test_the_users_rule_can_read_a_result(project):
    write_snakefile(project, config(), OWN_RULE)
    snakemake_in_process(project)
    assert '"status": "ok"' in (project.folder / "copy.json").read_text()


def test_a_forced_job_fits_anew(shop):
    write_snakefile(shop, shop.given())
    shop.favour("i02")
    snakemake_in_process(shop, "history_tables", "--forceall")
    assert shop.first_items(STUDIED) == {"i02"}
    shop.favour("i03")
    shop.call([*SNAKEMAKE, "--cores", "2", f"results/s/{STUDIED}", "--forcerun", "history_fit_s"])
    assert shop.first_items(STUDIED) == {"i03"}


def test_any_rule_can_be_modified(shop):
    stages = ["timeline", "span", "sample", "fit", "tables", "figures", "report", "refit"]
    names = ["ingest", "categories", *(f"{stage}_s" for stage in stages)]
    modified = "".join(
        f"use rule {name} from history as history_{name} with:\n    priority: 7\n" for name in names
    )
    write_snakefile(shop, shop.given(), modified)
    said = snakemake_in_process(shop, "history_all", "history_recommend", "-n", "--forceall")
    for name in names:
        assert "priority: 7" in said.partition(f"rule history_{name}:")[2].partition("\n\n")[0]


def test_retrain_works_under_the_modules_names(shop):
    write_snakefile(shop, shop.given())
    shop.favour("i02")
    snakemake_in_process(shop, "history_retrain")
    assert (shop.first_items(STUDIED), shop.first_items(SHIPPED)) == ({"i01"}, {"i02"})
