"""One page on whichever stages have results."""
