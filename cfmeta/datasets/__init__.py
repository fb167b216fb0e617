"""Interactions, reading them from files, and the catalogue of public datasets."""
