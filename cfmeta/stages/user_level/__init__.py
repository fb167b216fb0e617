"""The stages `predictors`, `ensembles` and `neighbours`."""
