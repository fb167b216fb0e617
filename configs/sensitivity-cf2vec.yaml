# How cf2vec depends on theta, delta and sigma, each varied about the thesis's choice.
seed: 1
datasets:
  - manifest: ../data/corpus/manifest.csv
baselevel:
  split: {method: kfold, folds: 3}
  rating: {algorithms: thesis, measures: [RMSE, NMAE]}
  ranking: {algorithms: thesis, measures: [NDCG, AUC], positives: all}
metafeatures:
  sets: [RM, cf2vec]
  theta: [25, 50, 100, 200, 500]
  delta: [8]
metadataset:
  targets: [pareto]
metalearn:
  features:
    - RM
    - {name: cf2vec-theta, sets: [cf2vec], theta: [25, 50, 100, 200, 500], delta: 6}
    - {name: cf2vec-delta, sets: [cf2vec], theta: 100, delta: [1, 2, 3, 4, 5, 6, 7, 8]}
    - {name: cf2vec-sigma, sets: [cf2vec], theta: 100, delta: 6, sigma: [10, 20, 30, 50, 100]}
  learners: [AVG, KNN]
