"""Calling the command line from tests."""

import pandas as pd
from click.testing import CliRunner

from cfmeta.cli import cli
from tests.synthetic import random_ratings


def cfmeta(*arguments, code=0):
    """Run a command in this process and check its exit code."""
    result = CliRunner().invoke(cli, [str(part) for part in arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def write_ratings(path, seed=0, **shape):
    rows = random_ratings(seed, **shape)
    frame = pd.DataFrame({"user": rows.users, "item": rows.items, "rating": rows.values})
    frame.to_csv(path, index=False)
    return frame
