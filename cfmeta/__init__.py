"""Which collaborative-filtering algorithm should I use on this data?"""
