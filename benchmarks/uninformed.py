"""The command line without its meta-learned start: `python -m benchmarks.uninformed recommend …`.

Each known dataset's scores are dealt out anew among the algorithms, so that the knowledge keeps
their timings and noise, but not which suits what. A mix starts from weights of zero.
"""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from cfmeta.__main__ import main
from cfmeta.algorithms.mix.experience import Experience
from cfmeta.algorithms.mix.signals import PREDICTORS
from cfmeta.selection.knowledge import Knowledge, load_knowledge


def shuffled(*arguments: object) -> Knowledge:
    known = load_knowledge(*arguments)
    lots = np.random.default_rng(0).random((len(known.datasets), 1, len(known.algorithms)))
    truth, probes = (
        replace(each, values=np.take_along_axis(each.values, lots.argsort(), axis=2))
        for each in (known.truth, known.probes)
    )
    return replace(known, truth=truth, probes=probes)


if __name__ == "__main__":
    Experience.starting_weights = lambda _, signals: np.zeros((len(PREDICTORS), len(signals)))
    with patch("cfmeta.selection.recommend.load_knowledge", shuffled):
        main()
