"""What the tables' `history` column says of lists that another system made."""

from driftcal.protocols.histories.base import History


class Outside(History):
    kind = "outside"
    noun = "its own history"


OUTSIDE = Outside()
