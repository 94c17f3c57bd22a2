"""The `driftcal` command. `main.py` parses it, and `run.py` and `init.py` are its two commands.

The other files are the steps of `init`:

| File                   | Step                                                          |
|------------------------|---------------------------------------------------------------|
| `column_names.py`      | Tell from a column's name what it holds                       |
| `log_settings.py`      | Work out how to read the log                                  |
| `non_purchases.py`     | Find returns and guests' IDs, to leave them out               |
| `item_settings.py`     | Work out how to read the items' categories and names          |
| `window_choice.py`     | Choose windows that leave enough users to evaluate            |
| `config_text.py`       | Write all that as a commented config                          |
| `option_errors.py`     | If a file cannot be read, name the option that would mend it  |
"""
