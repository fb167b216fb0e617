"""cf2vec: datasets as documents, whose words are the labels of their rating graph's nodes."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from cfmeta.arrays import Floats, Mask

_EPOCHS = 30
_LEARNING_RATE = 0.05


def embed(graphs: Sequence[Mapping[str, int]], train: Mask, size: int, seed: int) -> Floats:
    """A PV-DBOW vector for each graph, given as counts of labels, learnt from those in `train`.

    Every vector is inferred from the finished model, the training graphs' too, so that all are
    alike in kind. A graph with no label of the model's has NaN.
    """
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument
    from gensim.models.doc2vec_inner import train_document_dbow

    # A label of one training graph alone says nothing of which graphs are alike.
    spread = Counter(label for row in np.flatnonzero(train).tolist() for label in graphs[row])
    documents = [
        _shuffled([w for w, n in sorted(graph.items()) if spread[w] > 1 for _ in range(n)], seed)
        for graph in graphs
    ]
    vectors = np.full((len(graphs), size), np.nan)
    corpus = [TaggedDocument(documents[row], [n]) for n, row in enumerate(np.flatnonzero(train))]
    if not any(document.words for document in corpus):
        return vectors
    model = Doc2Vec(
        corpus,
        dm=0,
        vector_size=size,
        min_count=1,
        sample=0,
        alpha=_LEARNING_RATE,
        epochs=_EPOCHS,
        workers=1,
        seed=seed,
    )
    for row, words in enumerate(documents):
        if not words:
            continue
        # `infer_vector` starts from Python's salted hash, and its draws depend on earlier calls.
        model.random = np.random.RandomState(seed)
        vector = np.zeros((1, size), np.float32)
        for rate in np.linspace(model.alpha, model.min_alpha, _EPOCHS):
            train_document_dbow(
                model,
                words,
                [0],
                rate,
                learn_words=False,
                learn_hidden=False,
                doctag_vectors=vector,
                doctags_lockf=np.ones(1, np.float32),
            )
        vectors[row] = vector[0]
    return vectors


def _shuffled(words: list[str], seed: int) -> list[str]:
    return [words[k] for k in np.random.default_rng(seed).permutation(len(words))]
