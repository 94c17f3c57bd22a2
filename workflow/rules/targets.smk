rule windows:
    """Stop once the log is read and cut."""
    input:
        [samples_of(study) for study in STUDIES],


rule tables:
    input:
        outputs("tables", "trec", "compare"),


rule figures:
    input:
        outputs("figures", "panels", "paper"),


rule recommend:
    """Each user's list from the setting that a forward study recommends."""
    input:
        lists_to_deploy,


rule retrain:
    """The same from the setting that was last shipped, on the newest rows and without the study."""
    input:
        retraining_markers,


rule clean:
    """Remove the files that driftcal wrote for models, lengths or folds that the config has lost."""
    log:
        "results/work/clean.txt",
    localrule: True
    run:
        leftovers.remove(current_files(), log[0])
