# Bellogín's experiments on social links. Only FilmTrust has the ratings that `neighbours` needs.
seed: 1
results: ../results/users-social
datasets:
  - manifest: ../data/corpus/manifest.csv
    select: {name: [filmtrust, lastfm-2k]}
baselevel:
  split: {method: holdout, test_share: 0.2}
  ranking:
    algorithms: [Random, MP, UserKNN, pLSA, Personal, PureSocial]
    measures: [Precision@10]
    designs: [AR, 1R]
    positives: all
    candidates: test
predictors:
ensembles:
  members: [[Personal, pLSA], [PureSocial, pLSA]]
  normalisation: rank
neighbours:
  designs: [AR]
  gammas: [count, degree, PageRank, expertise, overlap, Herlocker, trust_deviation, item_trust]
