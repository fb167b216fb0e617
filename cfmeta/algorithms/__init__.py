"""Recommendation algorithms behind one interface."""
