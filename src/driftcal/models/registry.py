from driftcal.components import Registry

MODELS = Registry(
    "model",
    {
        "bpr": "driftcal.models.bpr.model:BPR",
        "ease": "driftcal.models.ease:Ease",
        "hhp": "driftcal.models.walk:HHP",
        "itemknn": "driftcal.models.itemknn:ItemKNN",
        "p3": "driftcal.models.walk:P3",
        "p3alpha": "driftcal.models.walk:P3Alpha",
        "popularity": "driftcal.models.popularity:Popularity",
        "random": "driftcal.models.noise:Noise",
        "rp3beta": "driftcal.models.walk:RP3Beta",
    },
    methods=("fit", "score"),
)
