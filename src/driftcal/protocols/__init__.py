"""Protocols: each turns a sample of the log into tasks to train and test on."""
