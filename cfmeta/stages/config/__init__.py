"""A study's config file: its top level, and one module for each section."""
