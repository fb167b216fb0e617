# How CF4CF and CF4CF-META depend on N_SL, the number of landmarkers of the new dataset.
seed: 1
imports:
  - performance: ../data/cunha-metadata/performance.csv
    metafeatures: ../data/cunha-metadata/metafeatures.csv
    landmarkers: {ranking: SL_IR_all, rating: SL_RP_all}
metadataset:
  targets: [pareto]
metalearn:
  features: [RM_all]
  selection: [0.7]
  learners:
    - AVG
    - {name: CF4CF, task: ranking, grid: &ranking {n_landmarkers: [1, 2, 3, 4]}}
    - {name: CF4CF-UBCF, task: ranking, grid: *ranking}
    - {name: CF4CF-META, task: ranking, grid: *ranking}
    - {name: CF4CF-META-RT, task: ranking, grid: *ranking}
    - {name: CF4CF-META-RFR, task: ranking, grid: *ranking}
    - {name: CF4CF, task: rating, grid: &rating {n_landmarkers: [1, 2, 3, 4, 5, 6, 7, 8]}}
    - {name: CF4CF-UBCF, task: rating, grid: *rating}
    - {name: CF4CF-META, task: rating, grid: *rating}
    - {name: CF4CF-META-RT, task: rating, grid: *rating}
    - {name: CF4CF-META-RFR, task: rating, grid: *rating}
  validation: [leave-one-family-out, leave-one-dataset-out]
