"""From a table to interactions: which column holds what, and what its cells mean."""
