# Bellogín's designs against popularity bias, beside removing the most popular tenth of the items.
seed: 1
results: ../results/users-popularity
datasets:
  - manifest: ../data/corpus/manifest.csv
    select: {name: [movielens-1m]}
baselevel:
  split: {method: holdout, test_share: 0.2}
  ranking:
    algorithms: [Random, MP, UserKNN, pLSA]
    measures: [Precision@10]
    designs: [1R, 1R-tail, U1R, P1R]
    positives: all
    candidates: test
    relevant_from: 5
