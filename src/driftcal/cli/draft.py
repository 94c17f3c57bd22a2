"""The commented config that `driftcal init` writes."""

from typing import Any

import yaml

from driftcal.cli.sizing import Fit
from driftcal.cli.survey import Columns

# Beyond this many items, inverting EASE's matrix for every setting is no longer quick.
_EASE_ITEMS = 5000
# On a large log, blend's job outlasts all the others together.
_BLEND_THREADS = 4
# From this share of repeated rows on, users come back to items, and lists may offer them again.
MANY_REPEATS = 0.08


def _flow(value: Any) -> str:
    text = yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6
    )
    return text.strip()[1:-1]


def dataset(
    columns: Columns,
    categories: dict[str, Any] | None,
    names: dict[str, Any] | None,
    timezone: str | None,
) -> str:
    lines = ["datasets:", "  log:", "    interactions:"]
    lines += [f"      {key}: {_flow(value)}" for key, value in columns.settings.items()]
    if columns.rating and "rating" not in columns.settings:
        lines += [
            "      # Every row counts as positive. To keep only the good ratings:",
            f"      # rating: {_flow(columns.rating)}",
            "      # min_rating: 4",
        ]
    for name, counts in columns.events.items():
        if len(counts) > 1 and name not in columns.settings.get("where", {}):
            lines += [
                "      # Every type of event counts as positive. To pick some, list those:",
                f"      # where: {_flow({name: sorted(counts)})}",
            ]
    if categories:
        lines.append(f"    categories: {_flow(categories)}")
    else:
        lines.append("    # categories: {path: items.csv, item: item_id, category: genres}")
    if names:
        lines.append(f"    names: {_flow(names)}")
    lines.append(f"    timezone: {_flow(timezone or 'UTC')}  # Where days begin and end.")
    return "\n".join(lines)


def _personal_model(items: int) -> dict[str, Any]:
    head = {"max_items": _EASE_ITEMS} if items > _EASE_ITEMS else {}
    return {"ease": {"regularization": [100, 500], **head}}


def methods(items: int, has_categories: bool, repeats: float) -> dict[str, Any]:
    """The keys of a forward study that depend on nothing but these, whatever its windows."""
    is_shop = repeats >= MANY_REPEATS
    weight = {"weight": [0, 0.1, 0.3]} if has_categories else {}
    return {
        "repeats": "allow" if is_shop else "mask",
        "models": {
            "blend": {},
            **({"repeat": {}} if is_shop else {}),
            "popularity": {},
            **_personal_model(items),
        },
        "rerankers": {
            "balanced": {**weight, "spread": [0, 0.5, 1, 1.5, 2, 3, 4, 6], "models": ["blend"]},
        },
        "verdict": {
            "evidence": "pooled",
            "prefer": ["miscalibration", "evenness"],
            "require": {"ndcg": "baseline"},
        },
    }


def _lines(entries: dict[str, Any]) -> str:
    return "\n".join(f"      {key}: {_flow(value)}" for key, value in entries.items())


def forward(fit: Fit, items: int, has_categories: bool, repeats: float) -> str:
    chosen = methods(items, has_categories, repeats)
    if fit.is_large:
        chosen["models"]["blend"] = {"resources": {"threads": _BLEND_THREADS}}
    other = "mask" if chosen["repeats"] == "allow" else "allow, to offer items again"
    end = (
        f"      end: {_flow(fit.end)}  # What follows is a partial window, or stray.\n"
        if fit.end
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
    folds: {fit.folds}  # Cut-offs at which the verdict is checked.
    repeats: {chosen["repeats"]}  # Or {other}. {repeats:.0%} of the rows repeat a user's item.
    models:  # blend learns its history. For the others, a list is a grid to tune.
{_lines(chosen["models"])}
    rerankers:  # weight buys calibration, and spread evenness. Every combination is reported.
{_lines(chosen["rerankers"])}
    verdict:  # Spend up to a tenth of the accuracy on these aims, but stay above the baseline.
{_lines(chosen["verdict"])}
      # against: live  # To compare with today's lists, and add under models:
      #   live: {{type: lists, path: live.csv, user: user, item: item, rank: rank}}
    retraining: {{ages: {fit.ages}}}  # In windows: what it costs if lists are that old."""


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
    models:  # A list is a grid to tune.
{_lines({"popularity": {}} | _personal_model(items))}
    rerankers:
      twra: {{weight: [0.1, 0.3, 0.5]}}"""


def config(dataset: str, studies: list[str]) -> str:
    head = "# Written by `driftcal init`. Run it with `driftcal run`."
    return "\n\n".join([head, dataset, "studies:\n" + "\n\n".join(studies)]) + "\n"
