"""The one rule for text that a spreadsheet would run, in every CSV file that cfmeta writes."""

import re

FORMULA = r"^\s*(=|[-+@][\w.-]*[^\w.-])"
"""Such text gets a leading `'`. Ids such as -Xk3_a and @ann are common, and can call nothing."""


def inert(text: str) -> str:
    # ASCII, as Arrow reads the pattern.
    return f"'{text}" if re.match(FORMULA, text, re.ASCII) else text
