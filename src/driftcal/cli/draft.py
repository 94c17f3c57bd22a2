"""The commented config that `driftcal init` writes."""

from typing import Any

import yaml

from driftcal.cli.window_choice import Fit
from driftcal.cli.dataset_settings import Columns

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
            "      # A row counts as positive whatever its rating. To keep those of 4 and more:",
            f"      # rating: {_flow(columns.rating)}",
            "      # min_rating: 4",
        ]
    if types := {
        name: sorted(counts)
        for name, counts in columns.events.items()
        if columns.is_unfiltered(name)
    }:
        where = columns.settings.get("where", {})
        place = ", in place of the where above" if where else ""
        lines += [
            f"      # A row counts as positive whatever its {' or '.join(map(_flow, types))}.",
            f"      # To pick some types of event, list only those{place}:",
            f"      # where: {_flow(where | types)}",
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
    if chosen["repeats"] == "allow":
        other = "mask, if you take out the model repeat"
    else:
        other = "allow, to offer items again"
    if has_categories:
        aims, unused = "weight is for calibration, and spread for evenness", ""
    else:
        aims, unused = "spread is for evenness", "  # Miscalibration counts only with categories."
    rule = chosen["verdict"]
    end = (
        f"      end: {_flow(fit.end)}  # Later rows look like a partial window, or strays.\n"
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
    folds: {fit.folds}  # Cut-offs. The verdict is for the newest, and pools earlier validation.
    repeats: {chosen["repeats"]}  # Or {other}. {repeats:.1%} of the rows repeat a user's item.
    models:  # blend learns its history. For the others, a list is a grid to tune.
{_lines(chosen["models"])}
    rerankers:  # {aims}. Every setting is reported.
{_lines(chosen["rerankers"])}
    verdict:  # On validation, it gives up at most a tenth of NDCG for the aims under prefer.
      evidence: {rule["evidence"]}
      prefer: {_flow(rule["prefer"])}{unused}
      require: {_flow(rule["require"])}  # At least the baseline's, on validation.
      # against: live  # To compare with the lists you had when the test period began. Under models:
      #   live: {{type: lists, path: live.csv, user: user, item: item, rank: rank}}
    retraining: {{ages: {fit.ages}}}  # In windows: what it costs if lists are that old."""


def in_window(windows: dict[str, object], reason: str) -> str:
    return f"""\
  # {reason}, so this holds out random rows instead.
  # It describes each length, but cannot compare lengths on equal terms.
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
  # With no time column there are no windows, so this weighs accuracy against popularity bias.
  bias:
    dataset: log
    protocol: random
    models:  # A list is a grid to tune.
{_lines({"popularity": {}} | _personal_model(items))}
    rerankers:
      twra: {{weight: [0.1, 0.3, 0.5]}}"""


def config(dataset: str, studies: list[str], command: str) -> str:
    head = f"# Written by `driftcal init`. Run it with `{command}`."
    return "\n\n".join([head, dataset, "studies:\n" + "\n\n".join(studies)]) + "\n"
