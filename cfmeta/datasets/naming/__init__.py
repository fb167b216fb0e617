"""Step 2: which column holds what, going by options, names and the first rows."""
