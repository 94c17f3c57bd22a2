"""Tuning a model, making its lists and measuring them.

An `Experiment` crosses models, histories and re-rankers. One model on one history is a `Trial`.
Results are gathered in four steps: a `SeedResult` for each seed, their mean as a `TrialResult`, all
trials on one split as `SplitResults`, and all folds and splits as `StudyResults`.
"""
