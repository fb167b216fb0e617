"""Filling the package's HTML templates, in which users' text stays text."""

from typing import Any

import jinja2


def render(template: str, **values: Any) -> bytes:
    """`template` is a path within the package, as are the files that it includes."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cfmeta", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(**values).encode()
