# Every learner, with default settings, on the metadata of Cunha's thesis.
seed: 1
imports:
  - performance: ../data/cunha-metadata/performance.csv
    metafeatures: ../data/cunha-metadata/metafeatures.csv
    landmarkers: {ranking: SL_IR_all, rating: SL_RP_all}
metadataset:
  targets: [pareto]
metalearn:
  features: [RM_all]
  learners:
    [AVG, single-best, landmarkers, corrected-landmarkers, KNN, RT, RFR, CF4CF, CF4CF-UBCF,
     CF4CF-META, CF4CF-META-RT, CF4CF-META-RFR, ALORS, ASLIB, ASLIB-linear, ASLIB-tree,
     ASLIB-forest, ASLIB-SVM, ASLIB-xgboost, majority, kNN-classifier, decision-tree,
     random-forest, SVM-linear, SVM-polynomial, SVM-radial, xgboost]
  validation: [leave-one-family-out, leave-one-dataset-out]
