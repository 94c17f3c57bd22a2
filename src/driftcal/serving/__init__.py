"""The lists to ship: a setting fitted on the whole log, less the items that may not be shown."""
