"""From a config's entries to the study's datasets, each read only when it is new."""
