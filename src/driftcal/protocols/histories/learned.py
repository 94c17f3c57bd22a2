"""The history of a model that gets every row, and learns how much each age counts."""

from driftcal.protocols.histories.base import History


class Learned(History):
    kind = "learned"
    noun = "a learned mix of histories"
    paper_text = "{name} was given all history, and learned how much each age counts."
