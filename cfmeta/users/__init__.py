"""For whom a recommender works, and uses of the answer."""
