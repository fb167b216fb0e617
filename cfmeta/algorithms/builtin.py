"""The built-in algorithms by name."""

from cfmeta.algorithms.base import Algorithm
from cfmeta.registry import Registry

_PATHS = {
    "GA": "averages:GlobalAverage",
    "IA": "averages:ItemAverage",
    "UA": "averages:UserAverage",
    "UIB": "averages:UserItemBaseline",
    "LearntBaseline": "averages:LearntBaseline",
    "MF": "mf:MF",
    "BMF": "mf:BMF",
    "BiasedMF": "mf:BiasedMF",
    "BayesianMF": "bayesian_mf:BayesianMF",
    "OrdinalMF": "ordinal_mf:OrdinalMF",
    "LFLLM": "lfllm:LFLLM",
    "SVD++": "asymmetric:SVDPlusPlus",
    "SIAFM": "asymmetric:SIAFM",
    "SUAFM": "asymmetric:SUAFM",
    "SCAFM": "asymmetric:SCAFM",
    "RatingItemKNN": "rating_knn:RatingItemKNN",
    "RatingUserKNN": "rating_knn:RatingUserKNN",
    "SlopeOne": "slope_one:SlopeOne",
    "Drifting": "drift:Drifting",
    "RatingMix": "rating_mix:RatingMix",
    "Random": "unpersonalised:Random",
    "MP": "unpersonalised:MostPopular",
    "Trending": "rules:Trending",
    "BuyAgain": "rules:BuyAgain",
    "BPRMF": "bpr:BPRMF",
    "WBPRMF": "bpr:WBPRMF",
    "SMRMF": "bpr:SMRMF",
    "WRMF": "als:WRMF",
    "ALS": "als:ALS",
    "pLSA": "plsa:PLSA",
    "PureSVD": "pure_svd:PureSVD",
    "ItemKNN": "knn:ItemKNN",
    "UserKNN": "knn:UserKNN",
    "RP3beta": "rp3beta:RP3beta",
    "EASE": "ease:EASE",
    "SLIM": "slim:SLIM",
    "GF-CF": "graph_filters:GFCF",
    "ChebyCF": "graph_filters:ChebyCF",
    "NextItem": "next_item:NextItem",
    "Mix": "mix.algorithm:Mix",
    "PureSocial": "social:PureSocial",
    "Personal": "social:Personal",
}

BUILTIN: Registry[type[Algorithm]] = Registry(
    "algorithm", {name: f"cfmeta.algorithms.{path}" for name, path in _PATHS.items()}
)
