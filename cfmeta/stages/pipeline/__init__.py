"""Running any stage: what is stale, computing it, and writing the files."""
