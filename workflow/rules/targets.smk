rule windows:
    """Stop once the log is read and cut."""
    input:
        PLAN.samples,


rule tables:
    input:
        PLAN.outputs("describe", "tables", "compare"),


rule figures:
    input:
        PLAN.outputs("figures", "panels"),


rule recommend:
    """Each user's list from the setting that a forward study recommends."""
    input:
        lambda wildcards: checked(lambda: PLAN.recommendations),
