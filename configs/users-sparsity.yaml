# Bellogín's sparsity bias: the same models, judged on fewer and fewer of the test rows.
seed: 1
results: ../results/users-sparsity
datasets:
  - manifest: ../data/corpus/manifest.csv
    select: {name: [movielens-1m]}
baselevel:
  split: {method: holdout, test_share: 0.2}
  ranking:
    algorithms: [Random, MP, UserKNN, pLSA]
    measures: [Precision@10]
    designs: [AR, AR-70%, AR-40%, AR-20%, AR-10%, 1R, 1R-70%, 1R-40%, 1R-20%, 1R-10%]
    positives: all
    candidates: test
    relevant_from: 5
