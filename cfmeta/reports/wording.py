"""Pieces of sentences."""

from collections.abc import Iterable


def visible(text: str) -> str:
    """With a space for each control character."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def count(number: int, noun: str) -> str:
    plural = "families" if noun == "family" else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def listing(names: Iterable[str], most: int = 4) -> str:
    """As in "a, b and c", or "a, b, c and 5 more"."""
    names = list(names)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def fixed(value: float, decimals: int = 2, sign: str = "") -> str:
    """Empty for NaN. The sign "+" is written for a gain."""
    text = f"{round(value, decimals) + 0.0:{sign}.{decimals}f}".replace("-", "−")
    return "" if value != value else text


def setting(task: str, design: str, *more: str) -> str:
    """For titles, as in "ranking, 1R, NDCG". The usual design goes unsaid."""
    return spelt(task, design * (design != "AR"), *more)


def spelt(task: str, design: str, *more: str) -> str:
    """For findings, which name any design."""
    return ", ".join(filter(None, (task, design, *more)))


def against_chance(lead: float, chance: float, subject: str = "That") -> str:
    """A sentence on a score that leads `chance` by at least so much."""
    if chance != chance:
        return ""
    if lead > 0:
        return f" Chance gives {chance:#.4g}."
    return f" {subject} is no better than chance, which gives {chance:#.4g}."


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
