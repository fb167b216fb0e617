"""Step 3: which rows are interactions, and whether their cells are sound."""
