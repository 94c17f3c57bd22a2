"""The commented config that `driftcal init` writes."""

from typing import Any

import yaml

from driftcal.cli.sizing import Fit
from driftcal.cli.survey import Columns

# Beyond this many items, inverting EASE's matrix for every setting is no longer quick.
_EASE_ITEMS = 5000


def _flow(value: Any) -> str:
    text = yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6
    )
    return text.strip()[1:-1]


def dataset(columns: Columns, categories: dict[str, Any] | None, timezone: str | None) -> str:
    lines = ["datasets:", "  log:", "    interactions:"]
    lines += [f"      {key}: {_flow(value)}" for key, value in columns.settings.items()]
    if columns.rating and "rating" not in columns.settings:
        lines += [
            "      # Every row counts as positive. To keep only the good ratings:",
            f"      # rating: {_flow(columns.rating)}",
            "      # min_rating: 4",
        ]
    for name, counts in columns.events.items():
        if len(counts) > 1 and "where" not in columns.settings:
            lines += [
                "      # Every type of event counts as positive. To pick some, list those:",
                f"      # where: {_flow({name: sorted(counts)})}",
            ]
    if categories:
        lines.append(f"    categories: {_flow(categories)}")
    else:
        lines.append("    # categories: {path: items.csv, item: item_id, category: genres}")
    lines.append(f"    timezone: {_flow(timezone or 'UTC')}  # Where days begin and end.")
    return "\n".join(lines)


def _models(items: int) -> str:
    personal = (
        "ease: {regularization: [100, 500]}"
        if items <= _EASE_ITEMS
        else "itemknn: {neighbors: [50, 200]}"
    )
    return f"    models:  # A list is a grid to tune.\n      popularity: {{}}\n      {personal}"


def forward(fit: Fit, items: int, has_categories: bool, repeats: float) -> str:
    end = (
        f"      end: {_flow(fit.end)}  # What follows is a partial window, or stray.\n"
        if fit.end
        else ""
    )
    calibrated = (
        "      calibrated: {weight: [0.2, 0.5], profile: [training, all]}\n"
        if has_categories
        else ""
    )
    return f"""\
  # Every history setting is tested on the same future.
  decide:
    dataset: log
    protocol: forward
    windows:
      size: {fit.size}
{end}      lengths: {fit.lengths}  # In windows. All history is always tried too.
      half_lives: {fit.lengths[:3:2]}
    horizon: {fit.horizon}  # Windows in the test period.
    folds: 1  # More folds check the verdict at earlier cut-offs.
    # repeats: allow  # To offer items again. {repeats:.0%} of the rows are repeats.
{_models(items)}
    rerankers:
{calibrated}      trending: {{weight: 1}}"""


def in_window(windows: dict[str, object]) -> str:
    return f"""\
  # Too few users return for a test on the future, so this holds out random rows instead. It
  # describes each length, but cannot compare lengths on equal terms.
  lengths:
    dataset: log
    protocol: in_window
    windows: {_flow(windows)}
    models:
      popularity: {{}}
      itemknn: {{neighbors: [50, 200]}}
    seeds: 2"""


def random(items: int) -> str:
    return f"""\
  # With no times there are no windows, so this weighs accuracy against popularity bias.
  bias:
    dataset: log
    protocol: random
{_models(items)}
    rerankers:
      twra: {{weight: [0.1, 0.3, 0.5]}}"""


def config(dataset: str, studies: list[str]) -> str:
    head = "# Written by `driftcal init`. Run it with `driftcal run`."
    return "\n\n".join([head, dataset, "studies:\n" + "\n\n".join(studies)]) + "\n"
