"""The built-in protocols, by their names in a config."""

from driftcal.components import Registry

PROTOCOLS = Registry(
    "protocol",
    {
        "forward": "driftcal.protocols.forward:Forward",
        "in_window": "driftcal.protocols.in_window:InWindow",
        "leave_last_out": "driftcal.protocols.leave_last_out:LeaveLastOut",
        "random": "driftcal.protocols.random:Random",
    },
    methods=("cut", "task"),
)
