"""Compiled building blocks that several algorithms share, or that one is too long to hold."""
