"""Which setting a `forward` study recommends, as data. `reporting` puts it into words and tables.

A setting is a model, a history and a re-ranker setting. It is chosen on the validation period, and
reported on the test period. Start with `rule`.

- Choosing: `rule` has the steps that pick a setting, and `evidence` the validation results that
  they compare. `fold` applies the rule to one fold.
- The verdict: `result` defines verdict.json, and `decide` fills it in.
- Its parts: `differences` between settings in the test period, the comparison `against` a named
  model, the `shortfalls` of the choice, the other `histories` that would do, the `signals` that a
  model such as blend needs, how often `retraining` is due, and `notes` on what else stands out.
- Afterwards: `ship` says which setting the lists to deploy are made with.
"""
