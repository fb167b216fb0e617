# Bellogín's dynamic pairs on ratings, with the worst predictor as well as the best.
seed: 1
results: ../results/users-worst-predictor
datasets:
  - manifest: ../data/corpus/manifest.csv
    select: {name: [movielens-1m]}
baselevel:
  split: {method: holdout, test_share: 0.2}
  ranking:
    algorithms: [MP, UserKNN, pLSA]
    measures: [Precision@10]
    designs: [AR, 1R]
    positives: all
    candidates: test
    relevant_from: 5
ensembles:
  members: [[UserKNN, pLSA], [UserKNN, MP]]
  normalisation: rank
  each_predictor: true
