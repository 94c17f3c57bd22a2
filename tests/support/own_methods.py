"""Classes of a user's, which say little or nothing of themselves. No test here runs them."""

import driftcal
from driftcal.models.ease import Ease
from driftcal.protocols.leave_last_out import LeaveLastOut


class Silent:
    def __init__(self, device="cpu", bias=True, cap=5, is_random=True):
        self.stochastic = is_random

    def fit(self, training):
        raise NotImplementedError

    def score(self, users):
        raise NotImplementedError


class Described(Silent):
    paper_text = "{name} keeps 50% of the items."


class WideEase(Ease):
    def _shortlist_size(self, items):
        return items


class Shuffle(driftcal.Reranker):
    def __init__(self, candidates=50):
        self.shortlist = candidates


class Surprise(driftcal.Metric):
    def __init__(self, obvious=20):
        self.obvious = obvious


class Fade(driftcal.History):
    kind = noun = "fade"
    lead = "a fade over"
    paper_text = "A {name} is linear."
    bibtex = "@misc{fade2020, title = {Fading}}"


class Thirds(driftcal.Holdout):
    def split(self, sample, random):
        return sample.item % 3


class DescribedThirds(Thirds):
    paper_text = "Items were dealt into thirds."


class OwnTask(Thirds):
    def task(self, sample, history, fold, split, seed):
        raise NotImplementedError


class LeaveFirstOut(LeaveLastOut):
    def split(self, sample, random):
        raise NotImplementedError


class ThirdsWithCutoff(Thirds):
    has_cutoff = True
