"""The names of the files that are shipped. Planning needs them, so this imports nothing."""

#: The tables, each as a Parquet and a CSV file, by their paths in a study's folder.
TABLES = ("recommendations", "deploy/fallback", "deploy/prices", "deploy/most_shown")

MANIFEST = "recommender.json"
#: The files of a saved recommender. The manifest is moved into place first, so that even the folder
#: of a save that was killed is known for one.
MODEL_FILES = (
    MANIFEST,
    "users.parquet",
    "items.parquet",
    "rows.parquet",
    "later_rows.parquet",
    "arrays.npz",
)
