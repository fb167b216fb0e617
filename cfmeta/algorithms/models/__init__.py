"""Kinds of fitted model that several algorithms share."""
