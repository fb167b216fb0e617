# A cfmeta study. Paths are relative to this file.
seed: 1

# Each entry is a file, a folder or a glob. `cfmeta inspect FILE` shows how one is read.
# Give datasets from one source the same `family`.
datasets: []

# With no sections below, `cfmeta run` does all five stages with these defaults.
# Once there are sections, it does those, what they need, and the report.
#
# baselevel:
#   split: {method: kfold, folds: 5}
#   rating: {algorithms: portfolio, measures: [RMSE]}
#   ranking: {algorithms: portfolio, measures: [NDCG@10], positives: liked}
# metafeatures:
#   sets: [RM]
# metalearn:
#   learners: [AVG, KNN]
#   validation: [leave-one-family-out]
