"""Step 1: from a file, a folder or a frame to columns of cells."""
