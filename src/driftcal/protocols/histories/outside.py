"""The history of lists that another system made, from rows that driftcal knows nothing of."""

from driftcal.protocols.histories.base import History


class Outside(History):
    kind = "outside"
    noun = "its own history"
    can_be_deployed = False
