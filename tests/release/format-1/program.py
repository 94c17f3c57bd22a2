"""Uses every public function, and prints what they gave as JSON."""

import json

import driftcal

data = driftcal.load(
    interactions={"path": "log.csv", "user": "user", "item": "item", "time": "time"},
    categories={"path": "tags.csv", "item": "item", "category": "tag"},
)
window = driftcal.cut(data, "1d", 4, anchor="latest", end="2024-01-07")
cases = {
    "in_window": (
        driftcal.split(window, "in_window", seed=1, top_k=5),
        ("itemknn", {"neighbors": [5, 20]}),
        ("calibrated", {"weight": 0.4}),
    ),
    "random": (
        driftcal.split(driftcal.cut(data), "random"),
        ("p3alpha", {"alpha": [0.5, 1.5]}),
        ("twra", {"weight": 0.3}),
    ),
    "window": (
        driftcal.forward(data, "1d", 2, horizon=2, repeats="allow", seed=2, top_k=3),
        ("my_models:Neighbours", {"power": [1, 2]}),
        ("trending", {"weight": 0.5}),
    ),
    "decay": (
        driftcal.forward(data, "1d", half_life=1.5, end="2024-01-07"),
        ("ease", {"regularization": [20, 200]}),
        ("calibrated", {"weight": 0.2, "profile": "all", "candidates": 20}),
    ),
}
found = {"rows": len(window.table)}
for name, (split, (model, grid), (reranker, options)) in cases.items():
    fitted = driftcal.fit(split, model, **grid)
    lists = driftcal.recommend(fitted, reranker, **options)
    users = driftcal.measure(split, driftcal.recommend(fitted), per_user=True)
    found |= {f"{name} {metric}": value for metric, value in driftcal.measure(split, lists).items()}
    found |= {f"{name} {setting}": value for setting, value in fitted.settings.items()}
    found[f"{name} score"] = fitted.score
    found[f"{name} lists"] = " ".join(lists["item"].head(12))
    found[f"{name} columns"] = " ".join([*lists.columns, *users.columns])
print(json.dumps(found, indent=1))
