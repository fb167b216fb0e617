"""`Mix`: a learnt blend of other rankers, recent best-sellers and each user's own habits."""
