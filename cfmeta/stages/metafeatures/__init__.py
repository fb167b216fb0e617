"""Describing each dataset by numbers."""
