"""Kinds of chart. They take labelled numbers and know nothing of recommenders."""
