# Every learner that needs no landmarkers, on the metadata of Wegmeth, Vente and Beel (2024).
seed: 1
imports:
  - performance: ../data/wegmeth/performance.csv
    metafeatures: ../data/wegmeth/metafeatures.csv
metadataset:
  targets: [NDCG@10]
metalearn:
  learners:
    - AVG
    - single-best
    - KNN
    - RT
    - RFR
    - ALORS
    - ASLIB
    - ASLIB-linear
    - ASLIB-tree
    - majority
    - kNN-classifier
    - decision-tree
    - random-forest
    - SVM-linear
    - SVM-polynomial
    - SVM-radial
    # These fit a model for each of 46 algorithms, so tuning them would take most of the time.
    - {name: ASLIB-forest, tune: false}
    - {name: ASLIB-SVM, tune: false}
    - {name: ASLIB-xgboost, tune: false}
    - {name: xgboost, tune: false}
  validation: [leave-one-family-out, leave-one-dataset-out]
