# The wide search from which benchmarks/portfolio.py chooses the ranking portfolio.
seed: 1
results: ../results/portfolio-ranking
datasets:
  - manifest: ../data/corpus/manifest.csv
    select:
      name: [amazon-digital-music, citeulike-a, epub, facebook-books, filmtrust, foursquare-librec,
             lastfm-2k, movielens-100k, msweb, online-retail, polis-vtaiwan-uberx, steam-200k-play]
baselevel:
  split: {method: holdout, test_share: 0.2}
  ranking:
    measures: [NDCG@10]
    algorithms:
      - portfolio
      - name: ItemKNN
        grid: {neighbours: [30, 300], shrinkage: [0, 30], asymmetry: [0.3, 0.6, 0.9],
               chosen_by: [candidate, voter]}
      - name: UserKNN
        grid: {neighbours: [50, 200, 800], shrinkage: [0, 20], asymmetry: [0.5, 0.8]}
      - name: RP3beta
        grid: {neighbours: [50, 400], alpha: [0.3, 0.7], beta: [0, 0.25, 0.5],
               chosen_by: [candidate, voter]}
      - name: EASE
        grid: {regularisation: [10, 30, 100, 300, 1000, 3000]}
      - name: SLIM
        grid: {regularisation: [15, 100, 600], sparsity: [0.5, 2]}
      - name: SLIM-nearest
        base: SLIM
        grid: {regularisation: [15, 100], neighbours: [100, 250]}
      - name: PureSVD
        grid: {factors: [4, 16, 64]}
      - name: ALS
        grid: {factors: [16, 64], alpha: [1, 5, 20], regularisation: [10, 30, 100]}
      - name: ALS-128
        base: ALS
        parameters: {factors: 128}
        grid: {alpha: [5, 20], regularisation: [30, 100]}
      - name: BPRMF
        grid: {factors: [15, 63], regularisation: [0.0025, 0.02]}
      - name: pLSA
        grid: {factors: [16, 64]}
