"""Targets and features of the study's datasets and of imported ones."""
