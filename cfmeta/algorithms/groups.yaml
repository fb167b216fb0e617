# Cunha's 16 algorithms, with MyMediaLite's defaults.
thesis:
  rating: [MF, BMF, LFLLM, SVD++, SIAFM, SUAFM, SCAFM, UIB, GA, IA, UA]
  ranking: [BPRMF, WBPRMF, SMRMF, WRMF, MP]

# Chosen from a wide search for complementary strengths at low cost; see docs/recommend.md.
# After a change here, run `make knowledge`.
portfolio:
  rating:
    - GA
    - UIB
    - LearntBaseline
    - BayesianMF
    - {name: BiasedMF-62, base: BiasedMF, parameters: {factors: 62, regularisation: 0.04, shrinkage: 5}}
    - {name: BiasedMF-62-firm, base: BiasedMF, parameters: {factors: 62, regularisation: 0.1, shrinkage: 0.5}}
    - {name: BiasedMF-62-shrunk, base: BiasedMF, parameters: {factors: 62, regularisation: 0.01, shrinkage: 10}}
    - {name: RatingItemKNN-20, base: RatingItemKNN, parameters: {neighbours: 20, shrinkage: 25, damping: 0.5}}
    - {name: RatingItemKNN-80, base: RatingItemKNN, parameters: {neighbours: 80, shrinkage: 200, damping: 0.1}}
  ranking:
    - MP
    - {name: EASE-100, base: EASE, parameters: {regularisation: 100}}
    - {name: EASE-normalised, base: EASE, parameters: {regularisation: 30, dropout: 0.67, user_damping: 0.3, item_damping: 0.15, dense_limit: 3000}}
    - {name: SLIM-15, base: SLIM, parameters: {regularisation: 15, neighbours: 100}}
    - {name: ALS-64, base: ALS, parameters: {factors: 64, alpha: 5, regularisation: 30}}
    - {name: ALS-64-confident, base: ALS, parameters: {factors: 64, alpha: 20, regularisation: 30}}
    - {name: ALS-128, base: ALS, parameters: {factors: 128, alpha: 20, regularisation: 100}}
    - {name: RP3beta-400, base: RP3beta, parameters: {neighbours: 400, alpha: 0.7, beta: 0.25}}
    - {name: RP3beta-400-voter, base: RP3beta, parameters: {neighbours: 400, alpha: 0.7, beta: 0.25, chosen_by: voter}}
    - {name: RP3beta-400-flat, base: RP3beta, parameters: {neighbours: 400, alpha: 0.3, beta: 0.25}}
    - {name: P3alpha-50, base: RP3beta, parameters: {neighbours: 50, alpha: 0.7, beta: 0}}
    - {name: ItemKNN-30, base: ItemKNN, parameters: {neighbours: 30, shrinkage: 30, asymmetry: 0.9}}
    - {name: UserKNN-200, base: UserKNN, parameters: {neighbours: 200, shrinkage: 0, asymmetry: 0.8}}

# What `recommend` backtests on data with times. Half-lives are in tenths; see docs/algorithms.md.
timed:
  rating:
    - GA
    - UIB
    - LearntBaseline
    - BiasedMF-62
    - Drifting
    - BayesianMF
    - {name: BayesianMF-drifting, base: Drifting, parameters: {member: BayesianMF}}
    - {name: RatingMix-drifting, base: Drifting, parameters: {member: RatingMix}}
    - {name: BiasedMF-62-drifting, base: Drifting, parameters: {member: BiasedMF-62}}
    - {name: RatingItemKNN-80-drifting, base: Drifting, parameters: {member: RatingItemKNN-80}}
  ranking:
    - {name: Trending-0.01, base: Trending, parameters: {half_life: 0.01}}
    - {name: Trending-0.04, base: Trending, parameters: {half_life: 0.04}}
    - {name: Trending-0.15, base: Trending, parameters: {half_life: 0.15}}
    - {name: Trending-0.6, base: Trending, parameters: {half_life: 0.6}}
    - {name: Trending-3, base: Trending, parameters: {half_life: 3}}
    - {name: Trending-30, base: Trending, parameters: {half_life: 30}}
    - {name: BuyAgain-0.04, base: BuyAgain, parameters: {half_life: 0.04}}
    - {name: BuyAgain-0.15, base: BuyAgain, parameters: {half_life: 0.15}}
    - {name: BuyAgain-0.6, base: BuyAgain, parameters: {half_life: 0.6}}
    - {name: BuyAgain-3, base: BuyAgain, parameters: {half_life: 3}}
    - {name: BuyAgain-30, base: BuyAgain, parameters: {half_life: 30}}
    - NextItem
    - {name: RP3beta-recent, base: RP3beta, parameters: {neighbours: 200, alpha: 0.6, beta: 0.25, chosen_by: voter, recency: 0.5, half_life: 6}}
    - {name: ALS-recent, base: ALS, parameters: {factors: 32, epochs: 6, alpha: 15, regularisation: 30, recency: 0.4, half_life: 4}}
    - {name: EASE-recent, base: EASE, parameters: {regularisation: 150, max_items: 2000, recency: 0.5, half_life: 6}}
    - Mix

# Further names, which are in no group.
others:
  rating:
    - {name: BiasedMF-14, base: BiasedMF, parameters: {factors: 14, regularisation: 0.04, shrinkage: 2}}
    - {name: BiasedMF-14-firm, base: BiasedMF, parameters: {factors: 14, regularisation: 0.1, shrinkage: 0.5}}
    - {name: BiasedMF-62-light, base: BiasedMF, parameters: {factors: 62, regularisation: 0.04, shrinkage: 2}}
    - {name: RatingItemKNN-20-shrunk, base: RatingItemKNN, parameters: {neighbours: 20, shrinkage: 200, damping: 0.5}}
    - {name: RatingUserKNN-80, base: RatingUserKNN, parameters: {neighbours: 80, shrinkage: 200, damping: 0.5}}
  ranking:
    - {name: EASE-30, base: EASE, parameters: {regularisation: 30}}
    - {name: EASE-300, base: EASE, parameters: {regularisation: 300}}
    - {name: SLIM-100, base: SLIM, parameters: {regularisation: 100, neighbours: 100}}
    - {name: ALS-16, base: ALS, parameters: {factors: 16, alpha: 5, regularisation: 30}}
    - {name: PureSVD-4, base: PureSVD, parameters: {factors: 4}}
    - {name: RP3beta-50-flat, base: RP3beta, parameters: {neighbours: 50, alpha: 0.3, beta: 0.25}}
    - {name: ItemKNN-300-voter, base: ItemKNN, parameters: {neighbours: 300, shrinkage: 30, asymmetry: 0.6, chosen_by: voter}}
