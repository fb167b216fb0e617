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
      - portfolio
      - IA
      - UA
      - name: UIB
        grid: {user_regularisation: [3, 15], item_regularisation: [3, 10]}
      - name: BiasedMF
        grid: {factors: [14, 62], regularisation: [0.01, 0.04, 0.1], shrinkage: [0.5, 2, 5, 10]}
      - name: RatingItemKNN
        grid: {neighbours: [20, 80], shrinkage: [25, 200], damping: [0.1, 0.5]}
      - name: RatingUserKNN
        grid: {neighbours: [20, 80], shrinkage: [25, 200], damping: [0.1, 0.5]}
      - name: RatingItemKNN-pearson
        base: RatingItemKNN
        parameters: {similarity: pearson}
        grid: {centre: [learnt, mean]}
      - name: RatingUserKNN-pearson
        base: RatingUserKNN
        parameters: {similarity: pearson}
        grid: {centre: [learnt, mean]}
      - name: SlopeOne
        grid: {damping: [1, 10, 100]}
