"""What planning needs of the graph sets, without waiting for their kernels and scikit-network."""

GR_VERSION = 1
LABELS_VERSION = 1
THETA = 100
DELTA = 6
