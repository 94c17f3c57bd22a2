"""From a study's results to what people read.

- `outline` names the tables and figures that a study has.
- The job `tables` gathers the `findings`, which are `tables` and `sentences`.
- Later jobs read those files back through `study_files`, and make the `figures`, the HTML `report`,
  the LaTeX for a `paper`, and the `manifest`.
- All of them share `wording`, for numbers and settings in words, and `latex`.
- `summary_text` has the layout of summary.txt, and the part of it that the terminal shows.
"""
