"""Runs pure tasks once each, and keeps their outcomes. Knows no recommenders."""
