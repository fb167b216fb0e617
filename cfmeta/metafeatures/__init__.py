"""Numbers that describe a dataset."""
