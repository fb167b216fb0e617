"""What planning needs of cf2vec's labels, without waiting for their kernels."""

LABELS_VERSION = 1
THETA = 100
DELTA = 6
