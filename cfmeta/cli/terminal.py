"""Users' text, made safe to print."""


def printable(text: str) -> str:
    """One line in which control characters are spelt out rather than obeyed."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
