# Cunha's 16 algorithms, with MyMediaLite's defaults.
thesis:
  rating: [MF, BMF, LFLLM, SVD++, SIAFM, SUAFM, SCAFM, UIB, GA, IA, UA]
  ranking: [BPRMF, WBPRMF, SMRMF, WRMF, MP]

# Chosen from a wide search for complementary strengths at low cost; see docs/portfolio.md.
# After a change here, run `make knowledge`.
portfolio:
  rating:
    - GA
    - UIB
    - LearntBaseline
    - SlopeOne
    - {name: BiasedMF-14, base: BiasedMF, parameters: {factors: 14, regularisation: 0.04, shrinkage: 2}}
    - {name: BiasedMF-14-firm, base: BiasedMF, parameters: {factors: 14, regularisation: 0.1, shrinkage: 0.5}}
    - {name: BiasedMF-62, base: BiasedMF, parameters: {factors: 62, regularisation: 0.04, shrinkage: 5}}
    - {name: BiasedMF-62-light, base: BiasedMF, parameters: {factors: 62, regularisation: 0.04, shrinkage: 2}}
    - {name: BiasedMF-62-firm, base: BiasedMF, parameters: {factors: 62, regularisation: 0.1, shrinkage: 0.5}}
    - {name: BiasedMF-62-shrunk, base: BiasedMF, parameters: {factors: 62, regularisation: 0.01, shrinkage: 10}}
    - {name: RatingItemKNN-20, base: RatingItemKNN, parameters: {neighbours: 20, shrinkage: 25, damping: 0.5}}
    - {name: RatingItemKNN-20-shrunk, base: RatingItemKNN, parameters: {neighbours: 20, shrinkage: 200, damping: 0.5}}
    - {name: RatingItemKNN-80, base: RatingItemKNN, parameters: {neighbours: 80, shrinkage: 200, damping: 0.1}}
    - {name: RatingUserKNN-80, base: RatingUserKNN, parameters: {neighbours: 80, shrinkage: 200, damping: 0.5}}
  ranking:
    - MP
    - {name: EASE-30, base: EASE, parameters: {regularisation: 30}}
    - {name: EASE-100, base: EASE, parameters: {regularisation: 100}}
    - {name: EASE-300, base: EASE, parameters: {regularisation: 300}}
    - {name: SLIM-15, base: SLIM, parameters: {regularisation: 15, neighbours: 100}}
    - {name: SLIM-100, base: SLIM, parameters: {regularisation: 100, neighbours: 100}}
    - {name: ALS-16, base: ALS, parameters: {factors: 16, alpha: 5, regularisation: 30}}
    - {name: ALS-64, base: ALS, parameters: {factors: 64, alpha: 5, regularisation: 30}}
    - {name: ALS-64-confident, base: ALS, parameters: {factors: 64, alpha: 20, regularisation: 30}}
    - {name: ALS-128, base: ALS, parameters: {factors: 128, alpha: 20, regularisation: 100}}
    - {name: PureSVD-4, base: PureSVD, parameters: {factors: 4}}
    - {name: RP3beta-400, base: RP3beta, parameters: {neighbours: 400, alpha: 0.7, beta: 0.25}}
    - {name: RP3beta-400-voter, base: RP3beta, parameters: {neighbours: 400, alpha: 0.7, beta: 0.25, chosen_by: voter}}
    - {name: RP3beta-400-flat, base: RP3beta, parameters: {neighbours: 400, alpha: 0.3, beta: 0.25}}
    - {name: RP3beta-50-flat, base: RP3beta, parameters: {neighbours: 50, alpha: 0.3, beta: 0.25}}
    - {name: P3alpha-50, base: RP3beta, parameters: {neighbours: 50, alpha: 0.7, beta: 0}}
    - {name: ItemKNN-30, base: ItemKNN, parameters: {neighbours: 30, shrinkage: 30, asymmetry: 0.9}}
    - {name: ItemKNN-300-voter, base: ItemKNN, parameters: {neighbours: 300, shrinkage: 30, asymmetry: 0.6, chosen_by: voter}}
    - {name: UserKNN-200, base: UserKNN, parameters: {neighbours: 200, shrinkage: 0, asymmetry: 0.8}}
