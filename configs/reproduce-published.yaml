# Chapter 3 of Cunha's thesis on the author's metadata: classifiers pick the best algorithm.
# `make reproduce-published` also runs appendix-d.yaml and sensitivity-landmarkers.yaml.
seed: 1
results: ../results/reproduce-published
imports:
  - performance: ../data/cunha-metadata/performance.csv
    metafeatures: ../data/cunha-metadata/metafeatures.csv
metadataset:
  targets: [NDCG, AUC, RMSE, NMAE]
metalearn:
  features: [B, C, D, E]
  selection: [null]
  inner_folds: 3
  learners:
    [AVG, majority, decision-tree, kNN-classifier, SVM-linear, SVM-polynomial, SVM-radial,
     random-forest, xgboost]
  validation: [leave-one-family-out, leave-one-dataset-out]
report:
  title: Cunha's classifiers on his own metadata
