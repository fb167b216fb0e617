# All five stages on two families of real ratings. `make demo` writes the data and runs this.
seed: 1
results: ../results/demo
datasets:
  - {path: ../data/demo/movielens, family: movielens}
  - {path: ../data/demo/insteval, family: insteval}
baselevel:
  split: {method: kfold, folds: 3}
  rating: {algorithms: thesis, measures: [RMSE, NMAE]}
  ranking: {algorithms: thesis, measures: [NDCG, AUC], positives: all}
metafeatures:
  sets: [RM]
metalearn:
  learners: [AVG, KNN]
  validation: [leave-one-family-out, leave-one-dataset-out]
