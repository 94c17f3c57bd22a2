"""The built-in kinds of history that a config asks for by a length."""

from driftcal.components import Registry

HISTORIES = Registry(
    "history",
    {
        "window": "driftcal.protocols.histories.window:Window",
        "decay": "driftcal.protocols.histories.decay:Decay",
    },
    methods=("weights", "phrase"),
)
