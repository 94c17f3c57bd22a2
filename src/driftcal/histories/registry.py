from driftcal.components import Registry

HISTORIES = Registry(
    "history",
    {"window": "driftcal.histories.window:Window", "decay": "driftcal.histories.decay:Decay"},
    methods=("weights", "phrase"),
)
