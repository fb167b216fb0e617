"""A regular package, since a dependency installs one called `tests` too."""
