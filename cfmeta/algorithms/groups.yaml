# Cunha's 16 algorithms, with MyMediaLite's defaults.
thesis:
  rating: [MF, BMF, LFLLM, SVD++, SIAFM, SUAFM, SCAFM, UIB, GA, IA, UA]
  ranking: [BPRMF, WBPRMF, SMRMF, WRMF, MP]

portfolio:
  rating: [GA, UIB, BiasedMF, RatingItemKNN, RatingUserKNN, SlopeOne]
  ranking: [MP, ItemKNN, UserKNN, RP3beta, EASE, SLIM, PureSVD, ALS]
