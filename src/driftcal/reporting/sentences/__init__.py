"""What a study found, in whole sentences. Each module has one subject.

- A `forward` study: `verdict` puts its sentences in order. They come from `recommendation`,
  `differences`, `retraining`, `reach`, `most_shown`, `history`, `agreement` and `notes`.
- Its short verdict, which the terminal shows: `short`, whose first line comes from `answer`.
- The other protocols: `holdout`.
- Warnings: `missing_results` and `outside_lists`.
- The target `recommend`: `shipped_lists`.

A function that yields may yield nothing, if its sentence does not apply.
"""
