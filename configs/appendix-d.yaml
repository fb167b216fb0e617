# Appendix D of Cunha's thesis, nested, on the author's metadata.
seed: 1
imports:
  - performance: ../data/cunha-metadata/performance.csv
    metafeatures: ../data/cunha-metadata/metafeatures.csv
    landmarkers: {ranking: SL_IR_all, rating: SL_RP_all}
metadataset:
  targets: [pareto]
metalearn:
  # The author's other sets were selected and scaled with the held-out datasets among them.
  features:
    - {name: RM, sets: [RM_all]}
    - {name: GR, sets: [GR_all]}
    - {name: SL, sets: [SL_IR_all], task: ranking}
    - {name: SL, sets: [SL_RP_all], task: rating}
    - {name: CM, sets: [RM_all, SL_IR_all, GR_all], task: ranking}
    - {name: CM, sets: [RM_all, SL_RP_all, GR_all], task: rating}
  selection: [0.7]
  learners:
    - AVG
    - CF4CF
    - CF4CF-UBCF
    - CF4CF-META
    - CF4CF-META-RT
    - CF4CF-META-RFR
    - KNN
    - RT
    - RFR
    - ALORS
    - ASLIB
    - ASLIB-linear
    - ASLIB-tree
    - ASLIB-forest
    - ASLIB-SVM
    - ASLIB-xgboost
  validation: [leave-one-family-out, leave-one-dataset-out]
