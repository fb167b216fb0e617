"""Builds the knowledge base that ships with cfmeta: `make knowledge`."""
