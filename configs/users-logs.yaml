# Bellogín's experiments on logs: time-based predictors under a temporal split.
seed: 1
results: ../results/users-logs
datasets:
  - manifest: ../data/corpus/manifest.csv
    select: {name: [lastfm-2k-tags, foursquare-nyc]}
baselevel:
  split: {method: temporal, test_share: 0.2}
  ranking:
    algorithms: [Random, MP, UserKNN, pLSA]
    measures: [Precision@10]
    designs: [AR, 1R]
    candidates: test
predictors:
ensembles:
  members: [[UserKNN, MP], [pLSA, UserKNN]]
  normalisation: rank
