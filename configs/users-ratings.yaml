# Bellogín's experiments on ratings: chapters 6 to 8, on MovieLens 1M.
seed: 1
results: ../results/users-ratings
datasets:
  - manifest: ../data/corpus/manifest.csv
    select: {name: [movielens-1m]}
baselevel:
  split: {method: holdout, test_share: 0.2}
  ranking:
    algorithms: [Random, MP, UserKNN, pLSA]
    measures: [Precision@10]
    designs: [AR, 1R, U1R, P1R]
    positives: all
    candidates: test
    relevant_from: 5
predictors:
ensembles:
  members: [[UserKNN, pLSA], [UserKNN, MP]]
  normalisation: rank
neighbours:
  among: users
  designs: [AR]
  k: [10, 20, 50, 100, 200]
  gammas: [entropy, mutual_information, profile_trust, expertise, trustworthiness,
           global_trust_deviation, overlap, Herlocker, McLaughlin, trust_deviation]
  selections: [similarity, gamma]
  aggregations: [gamma]
