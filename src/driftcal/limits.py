"""Stated limits. Each lies well above real use, and exists to turn a typo into a quick refusal."""

MAX_HISTORIES = 1_000
MAX_GRID_POINTS = 5_000
MAX_CATEGORIES = 50_000
MAX_EVENT_NAMES = 50
MAX_SEEDS = 1_000
MAX_FOLDS = 100
MAX_TOP_K = 1_000
MAX_CUTOFFS = 20
MAX_RERANKER_SETTINGS = 1_000
DEFAULT_MEMORY_GB = 16.0
