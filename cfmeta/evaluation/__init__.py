"""Splits, ranking designs and measures."""
