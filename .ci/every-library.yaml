# A small study that reaches each dependency.
datasets: [data]
baselevel:
  split: {method: holdout}
  rating: {algorithms: [UIB, surprise.SVD]}
  ranking: {algorithms: [MP, EASE, implicit.BM25Recommender]}
metafeatures: {sets: [RM, GR, cf2vec]}
metalearn:
  learners: [AVG, {name: decision-tree, tune: false}, {name: xgboost, tune: false}]
predictors: {names: [count]}
