"""Every algorithm on every fold of every dataset."""
