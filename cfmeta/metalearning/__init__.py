"""Learning which algorithm suits which dataset."""
