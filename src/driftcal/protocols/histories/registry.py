from driftcal.components import Registry

HISTORIES = Registry(
    "history",
    {
        "window": "driftcal.protocols.histories.window:Window",
        "decay": "driftcal.protocols.histories.decay:Decay",
    },
    methods=("weights", "phrase"),
)
