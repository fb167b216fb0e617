"""Other libraries' algorithms behind the one interface."""
