"""GR: Cunha's systematic metafeatures of the bipartite graph."""

from operator import methodcaller

from cfmeta.metafeatures.framework import MetafeatureSet, Step, attributes, for_each
from cfmeta.metafeatures.post_functions import post_functions

_GRAPH = Step("graph", "", lambda graph: graph)
_GRAPH_MEASURES = attributes(
    density="the share of pairs of nodes that an edge joins",
    girth="the length of the shortest cycle",
    order="the number of nodes",
    size="the number of edges",
    radius="the least eccentricity of any node",
)
_NODES = attributes(graph="each node", user="each user", item="each item")
_NODE_MEASURES = attributes(
    alpha="the alpha centrality of {}",
    authority="Kleinberg's authority score of {}",
    closeness="the closeness (1 / mean distance) of {}",
    constraint="Burt's constraint of {}",
    coreness="the core number of {}",
    degree="the degree of {}",
    diversity="the diversity (scaled entropy of edge weights) of {}",
    eccentricity="the eccentricity (greatest distance) of {}",
    eigenvector="the eigenvector centrality of {}",
    hub="Kleinberg's hub score of {}",
    knn="the weighted mean degree of the neighbours of {}",
    neighbours="the number of neighbours of {}",
    scan="the number of edges within one hop of {}",
    pagerank="the PageRank of {}",
    strength="the sum of the edge weights of {}",
)
_NODE_MEASURES_OF_SUBSET = [
    Step(step.name, step.meaning, methodcaller("measure", step.name)) for step in _NODE_MEASURES
]
_COMPARISONS = attributes(
    similarity="the Jaccard similarities of {} to the others",
    distance="the distances from {} to the others that it reaches",
)
_ROW_SUMMARIES = attributes(
    sum="the sum of {}",
    mean="the mean of {}",
    count="the number of non-zeros among {}",
    variance="the variance of {}",
)
_PARTS = attributes(
    communities="each node in each of the ten largest Louvain communities",
    components="each node in each of the ten largest components",
)
_SUMMARIES = post_functions("mean", "variance", "skewness", "entropy")

GR = MetafeatureSet(
    version=1,
    view="cfmeta.metafeatures.graph.measures:build_graph",
    families=[
        [[_GRAPH], _GRAPH_MEASURES],
        [_NODES, _NODE_MEASURES_OF_SUBSET, *_SUMMARIES],
        [_NODES, _COMPARISONS, _ROW_SUMMARIES, *_SUMMARIES],
        [_PARTS, *map(for_each, [_NODE_MEASURES, *_SUMMARIES]), *_SUMMARIES],
    ],
)
