# Whether a predictor gains more, the more its correlations with the two members differ.
seed: 1
results: ../results/users-correlation-gain
datasets:
  - manifest: ../data/corpus/manifest.csv
    select: {name: [filmtrust, lastfm-2k]}
baselevel:
  split: {method: holdout, test_share: 0.2}
  ranking:
    algorithms: [MP, UserKNN, Personal, PureSocial]
    measures: [Precision@10]
    designs: [AR]
    positives: all
ensembles:
  members: [[Personal, UserKNN], [PureSocial, UserKNN], [Personal, MP]]
  normalisation: rank
  each_predictor: true
