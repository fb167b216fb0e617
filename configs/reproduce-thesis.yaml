# Cunha's thesis from the ratings up: its 16 algorithms, every metafeature set and every learner.
seed: 1
results: ../results/reproduce-thesis
# The thesis's datasets that need no sign-up. Book-Crossing's site is reported gone; to add it,
# place a copy as docs/catalogue.md says.
datasets:
  - catalogue: amazon-apps
  - catalogue: amazon-automotive
  - catalogue: amazon-baby
  - catalogue: amazon-beauty
  - catalogue: amazon-cd
  - catalogue: amazon-clothes
  - catalogue: amazon-digital-music
  - catalogue: amazon-food
  - catalogue: amazon-games
  - catalogue: amazon-garden
  - catalogue: amazon-health
  - catalogue: amazon-home
  - catalogue: amazon-instant-video
  - catalogue: amazon-instruments
  - catalogue: amazon-kindle
  - catalogue: amazon-movies
  - catalogue: amazon-office
  - catalogue: amazon-pet-supplies
  - catalogue: amazon-phones
  - catalogue: amazon-sports
  - catalogue: amazon-tools
  - catalogue: amazon-toys
  - catalogue: jester-1
  - catalogue: jester-2
  - catalogue: jester-3
  - catalogue: movielens-100k
  - catalogue: movielens-1m
  - catalogue: movielens-10m
  - catalogue: movielens-20m
  - catalogue: movielens-latest
  - catalogue: movietweetings-latest
baselevel:
  split: {method: kfold, folds: 10}
  rating: {algorithms: thesis, measures: [RMSE, NMAE]}
  # Full rankings for every user of the larger datasets would take most of the time.
  ranking: {algorithms: thesis, measures: [NDCG, AUC], positives: all, max_test_users: 5000}
metafeatures:
  sets: [B, C, D, E, RM, GR, SL, SL-rank, SL-pairwise, SL-ratio, CM, cf2vec]
metadataset:
  targets: [pareto]
metalearn:
  selection: [0.7]
  inner_folds: 3
  learners:
    - AVG
    - single-best
    - majority
    - landmarkers
    - corrected-landmarkers
    - KNN
    - RT
    - CF4CF
    - CF4CF-UBCF
    - CF4CF-META
    - CF4CF-META-RT
    - ASLIB
    - ASLIB-linear
    - ASLIB-tree
    - kNN-classifier
    - decision-tree
    # Tuning these in every fold, for twelve feature sets, would outlast the baselevel.
    - {name: RFR, tune: false}
    - {name: CF4CF-META-RFR, tune: false}
    - {name: ALORS, tune: false}
    - {name: ASLIB-forest, tune: false}
    - {name: ASLIB-SVM, tune: false}
    - {name: ASLIB-xgboost, tune: false}
    - {name: random-forest, tune: false}
    - {name: SVM-linear, tune: false}
    - {name: SVM-polynomial, tune: false}
    - {name: SVM-radial, tune: false}
    - {name: xgboost, tune: false}
  validation: [leave-one-family-out]
report:
  title: Cunha's thesis, reproduced
