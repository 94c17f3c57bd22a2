"""The text of the config that `driftcal init` writes.

It is put together from strings, since a YAML writer would drop the comments.
"""

from typing import Any

import yaml

from driftcal.cli.log_settings import LogColumns
from driftcal.cli.study_choice import NewItems, Target
from driftcal.cli.window_choice import ForwardWindows
from driftcal.config.windows import LAST_WHOLE

#: EASE's time grows with the cube of its items. docs/performance.md has what 5,000 gain.
_EASE_ITEMS = 2000
#: So many users tell a change of a few percent in NDCG from none.
_DIAGNOSTIC_USERS = 10_000
#: On older periods of eight real logs, this share of the lead gave 1.24 times the simple rule's
#: NDCG and 5.3 times its evenness. Larger shares left logs with a small lead without a re-ranker.
_KEEP_LEAD = 0.6
#: From this share of repeated rows on, users come back to items, and lists may offer them again.
MANY_REPEATS = 0.08


def config(dataset: str, studies: list[str], command: str) -> str:
    """Return the whole file, from the text of its dataset and of each study."""
    header = f"# Written by `driftcal init`. Run it with `{command}`."
    return "\n\n".join([header, dataset, "studies:\n" + "\n\n".join(studies)]) + "\n"


def dataset(
    columns: LogColumns,
    categories: dict[str, Any] | None,
    item_names: dict[str, Any] | None,
    timezone: str | None,
) -> str:
    """Return the section `datasets`, with comments that offer what the user may want to add."""
    lines = ["datasets:", "  log:", "    interactions:", _indented(columns.settings)]
    lines += _offer_of_min_rating(columns)
    lines += _offer_of_event_filter(columns)
    if categories:
        lines.append(f"    categories: {_inline(categories)}")
    else:
        lines.append("    # categories: {path: items.csv, item: item_id, category: genres}")
    if item_names:
        lines.append(f"    names: {_inline(item_names)}")
    lines.append(f"    timezone: {_inline(timezone or 'UTC')}  # Where days begin and end.")
    return "\n".join(lines)


def _offer_of_min_rating(columns: LogColumns) -> list[str]:
    if not columns.likely_rating or "rating" in columns.settings:
        return []
    return [
        "      # A row counts as positive whatever its rating. To keep those of 4 and more:",
        f"      # rating: {_inline(columns.likely_rating)}",
        "      # min_rating: 4",
    ]


def _offer_of_event_filter(columns: LogColumns) -> list[str]:
    event_types = {
        column: sorted(counts)
        for column, counts in columns.event_counts.items()
        if columns.is_unfiltered(column) and column != columns.event
    }
    if not event_types:
        return []
    where = columns.settings.get("where", {})
    instead = ", in place of the where above" if where else ""
    return [
        f"      # A row counts as positive whatever its {' or '.join(map(_inline, event_types))}.",
        f"      # To pick some types of event, list only those{instead}:",
        f"      # where: {_inline(where | event_types)}",
    ]


def methods(
    items: int, has_categories: bool, repeat_share: float, has_target: bool = False
) -> dict[str, Any]:
    """Return the keys of a forward study that do not depend on its windows."""
    allows_repeats = repeat_share >= MANY_REPEATS
    models: dict[str, Any] = {"blend": {}}
    if allows_repeats or has_target:  # With a target, it offers what the user has looked at.
        models["repeat"] = {}
    models |= {"popularity": {}} | _ease(items)

    balanced: dict[str, Any] = {}
    if has_categories:
        balanced["weight"] = [0, 0.1, 0.3]
    balanced |= {"spread": [0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6], "models": ["blend"]}

    return {
        "repeats": "allow" if allows_repeats else "mask",
        "save_lists": "evaluated",
        "diagnostic_users": _DIAGNOSTIC_USERS,
        "models": models,
        "rerankers": {"balanced": balanced},
        "verdict": {
            "evidence": "pooled",
            "prefer": ["miscalibration", "evenness"],
            "reference": "simple_rule",
            "keep_lead": _KEEP_LEAD,
            "require": {"ndcg": "simple_rule"},
        },
    }


def _ease(items: int) -> dict[str, Any]:
    """Return the entry for EASE under `models`."""
    grid: dict[str, Any] = {"regularization": [100, 500]}
    if items > _EASE_ITEMS:
        grid["max_items"] = _EASE_ITEMS
    return {"ease": grid}


def forward_study(
    windows: ForwardWindows, target: Target, new_items: NewItems, items: int, has_categories: bool
) -> str:
    """Return the study that leads to a verdict."""
    study = methods(items, has_categories, target.repeat_share, has_target=bool(target.events))
    verdict = study["verdict"]
    if has_categories:
        aims = "weight is for calibration, and spread for evenness"
        prefer_comment = ""
    else:
        aims = "spread is for evenness"
        prefer_comment = "  # Miscalibration counts only with categories."
    return f"""\
  # Every history setting is tested on the same future.
  decide:
    dataset: log
    protocol: forward
    windows:
      size: {windows.size}
      end: {LAST_WHOLE}  # The study ends with the newest whole window, also as the log grows.
      lengths: {windows.lengths}  # In windows. All history is always tried too.
      half_lives: {windows.half_lives}
    horizon: {windows.horizon}  # Windows in the test period.
    folds: {windows.folds}  # Cut-offs. The verdict is for the newest, and pools earlier validation.
    repeats: {study["repeats"]}  # {_about_repeats(study["repeats"], target)}
{_target_line(target)}\
    test_rows: all  # A row on a new item, which no list could hold, counts as a miss.
    save_lists: {study["save_lists"]}  # Or all, to make and save lists for the other users too.
    diagnostic_users: {_DIAGNOSTIC_USERS}  # The most users to measure ablations and older lists on.
    models:  # blend learns its history. For the others, a list is a grid to tune.
{_indented(study["models"])}
    rerankers:  # {aims}. Every setting is reported.
{_indented(study["rerankers"])}
    verdict:  # On validation, it gives up at most a tenth of NDCG for the aims under prefer.
      evidence: {verdict["evidence"]}
      prefer: {_inline(verdict["prefer"])}{prefer_comment}
      reference: {verdict["reference"]}  # The best ordinary model, to be matched in those aims.
      keep_lead: {verdict["keep_lead"]}  # The share of the lead over it in NDCG that must be kept.
      require: {_inline(verdict["require"])}  # At least the simple rule's, on validation.
      # against: live  # To compare with the lists you had when the test period began. Under models:
      #   live: {{type: lists, path: live.csv, user: user, item: item, rank: rank}}
    retraining: {{ages: {windows.ages}}}  # In windows: what it costs if lists are that old.\
{_refresh_line(new_items)}"""


def _about_repeats(repeats: str, target: Target) -> str:
    if repeats == "mask":
        other = "allow, to offer items again"
    else:
        other = "mask" if target.events else "mask, if you take out the model repeat"
    rows = "the target's rows" if target.events else "the rows"
    return f"Or {other}. {target.repeat_share:.1%} of {rows} repeat a user's item."


def _target_line(target: Target) -> str:
    """Return the line for `target` and a line break, or nothing for a log of one kind of event."""
    all_events = _inline(target.all_events)
    if target.events:
        return f"    target: {_inline(target.events)}  # The events to predict, of {all_events}.\n"
    if len(target.all_events) > 1:
        return f"    # target: {all_events}  # To predict only some events, list those.\n"
    return ""


def _refresh_line(new_items: NewItems) -> str:
    """Return a line break and the line for `refresh`, or nothing."""
    if not new_items.intervals:
        return ""
    comment = "What it gains if lists take in new rows so often."
    return f"\n    refresh: {{every: {_inline(new_items.intervals)}}}  # {comment}"


def in_window_study(windows: dict[str, object], reason: str) -> str:
    """Return the study for a log that a forward study cannot decide on, and say the `reason`."""
    return f"""\
  # {reason}, so this holds out random rows instead.
  # It describes each length, but cannot compare lengths on equal terms.
  lengths:
    dataset: log
    protocol: in_window
    windows: {_inline(windows)}  # Here, end leaves out only late stray dates.
    models:
      popularity: {{}}
      itemknn: {{neighbors: [50, 200]}}
    seeds: 2"""


def random_study(items: int) -> str:
    """Return the study for a log with no times."""
    return f"""\
  # With no time column there are no windows, so this weighs accuracy against popularity bias.
  bias:
    dataset: log
    protocol: random
    models:  # A list is a grid to tune.
{_indented({"popularity": {}} | _ease(items))}
    rerankers:
      twra: {{weight: [0.1, 0.3, 0.5]}}"""


def _indented(entries: dict[str, Any]) -> str:
    """Return a line for each entry, at the depth of a study's models."""
    return "\n".join(f"      {key}: {_inline(value)}" for key, value in entries.items())


def _inline(value: Any) -> str:
    """Return a value as YAML on one line."""
    # In a list, even a single word is written without YAML's mark for the end of a document.
    in_brackets = yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6
    )
    return in_brackets.strip()[1:-1]
