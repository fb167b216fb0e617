# Per-user weights learnt from all predictors, against the best static mix.
# The ten datasets were named before any run, and the method was developed on others.
seed: 1
results: ../results/users-learnt-ensembles
datasets:
  - manifest: ../data/corpus/manifest.csv
    select:
      name: [amazon-digital-music, assistments-2009, brightkite-social, douban-movie-3k, filmtrust,
             insteval, mathoverflow-tags, movielens-100k, online-retail, youshu-lists]
baselevel:
  split: {method: kfold, folds: 3}
  ranking:
    algorithms: [MP, ItemKNN, UserKNN, PureSVD]
    measures: [NDCG@10]
ensembles:
  members: [[MP, ItemKNN, UserKNN, PureSVD]]
