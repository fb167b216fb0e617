"""The bipartite graph of users and items: set GR, and the labels of cf2vec."""
