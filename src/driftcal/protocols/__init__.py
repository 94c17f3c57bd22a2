"""Protocols: each turns a log into tasks, and says what it reports. A new one is one file."""
