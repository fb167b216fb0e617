"""Choosing an algorithm for one dataset."""
