"""The key `events` of a model, which names the kinds of event that it trains on.

It is kept among the model's settings, but the protocol applies it, and the class never gets it. A
user's class that has a setting of that name is the exception: it gets the key like any other.
"""

from typing import Any

from driftcal.models.registry import MODELS

EVENTS = "events"


def selects_events(kind: str, settings: dict[str, Any]) -> bool:
    """Return whether the settings have the key `events` in that meaning."""
    return EVENTS in settings and not MODELS.takes(kind, EVENTS)


def own_settings(kind: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that the model's class is built from."""
    if not selects_events(kind, settings):
        return settings
    return {key: value for key, value in settings.items() if key != EVENTS}


def training_events(kind: str, settings: dict[str, Any]) -> list[str] | None:
    """Return the events that the model trains on, or None for all."""
    return settings[EVENTS] if selects_events(kind, settings) else None
