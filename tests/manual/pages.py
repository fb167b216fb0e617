"""The manual's pages, and the examples on them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """The language and text of each fenced block, in order."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def sections(page):
    """The text under each heading, with that of its subheadings, by the heading's anchor."""
    text = page.read_text("utf-8")
    found = {}
    for heading in re.finditer(r"^(#+) (.*)", text, re.MULTILINE):
        anchor = re.sub(r"[^\w -]", "", heading[2].lower()).replace(" ", "-")
        found[anchor] = re.split(rf"\n#{{1,{len(heading[1])}}} ", text[heading.end() :])[0]
    return found
