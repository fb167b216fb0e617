"""Choosing an algorithm for one dataset."""

from pathlib import Path

SHIPPED = Path(__file__).with_name("shipped")
"""The folder of the knowledge base that comes with cfmeta."""
SHIPPED_BACKTESTS = SHIPPED / "backtests"
"""The same tables for backtests, which random splits say little about."""
