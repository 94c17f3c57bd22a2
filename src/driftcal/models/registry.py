"""The built-in models, by the names that a config gives them."""

from driftcal.components import Registry

MODELS = Registry(
    "model",
    {
        "blend": "driftcal.models.blend.model:Blend",
        "bpr": "driftcal.models.bpr.model:BPR",
        "ease": "driftcal.models.ease:Ease",
        "hhp": "driftcal.models.random_walk:HHP",
        "ials": "driftcal.models.ials:IALS",
        "itemknn": "driftcal.models.itemknn:ItemKNN",
        "p3": "driftcal.models.random_walk:P3",
        "p3alpha": "driftcal.models.random_walk:P3Alpha",
        "popularity": "driftcal.models.popularity:Popularity",
        "random": "driftcal.models.random:Random",
        "repeat": "driftcal.models.repeat:Repeat",
        "rp3beta": "driftcal.models.random_walk:RP3Beta",
        "sasrec": "driftcal.models.sasrec.model:SASRec",
    },
    methods=("fit", "score"),
)
