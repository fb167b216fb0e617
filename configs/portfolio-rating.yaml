# The wide search from which benchmarks/portfolio.py chooses the rating portfolio.
# Only algorithms that do not depend on the rating scale take part.
seed: 1
results: ../results/portfolio-rating
datasets:
  - manifest: ../data/corpus/manifest.csv
    select:
      name: [amazon-digital-music, bookcrossing, ciaodvd, coat, douban-music, filmtrust, insteval,
             movielens-100k, movietweetings-100k, polis-vtaiwan-uberx, tripadvisor, yahoo-r3]
baselevel:
  split: {method: holdout, test_share: 0.2}
  rating:
    measures: [RMSE]
    algorithms:
      - GA
      - IA
      - UA
      - name: UIB
        grid: {user_regularisation: [1, 3, 8, 15], item_regularisation: [1, 3, 10, 25]}
      - name: BiasedMF
        grid: {factors: [8, 30, 62], regularisation: [0.03, 0.1], shrinkage: [0.5, 1.5, 5]}
      - name: RatingItemKNN
        grid: {neighbours: [20, 80], shrinkage: [25, 200], damping: [0.05, 0.3, 1]}
      - name: RatingUserKNN
        grid: {neighbours: [20, 80], shrinkage: [25, 200], damping: [0.05, 0.3, 1]}
      - name: RatingItemKNN-pearson
        base: RatingItemKNN
        parameters: {similarity: pearson}
        grid: {centre: [baseline, mean]}
      - name: RatingUserKNN-pearson
        base: RatingUserKNN
        parameters: {similarity: pearson}
        grid: {centre: [baseline, mean]}
      - name: SlopeOne
        grid: {damping: [1, 10, 100]}
