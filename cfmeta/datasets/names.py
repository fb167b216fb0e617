"""The usual names of columns."""

import re
import unicodedata
from collections.abc import Iterable

_ID = "(id|ids|idx|index|key|no|nr|num|number|nummer|code|uuid|hash)"
_USER = (
    "(user|usr|customer|cust|client|reviewer|voter|rater|visitor|member|reader|listener|player"
    "|student|person|buyer|shopper|household|participant|respondent|viewer|subscriber|account"
    "|benutzer|nutzer|kunden?|usuario|utilizador|utilisateur|utente|cliente)"
)
_ITEM = (
    "(item|movie|film|product|prod|book|artist|song|track|album|game|business|venue|article|anime"
    "|joke|recipe|hotel|restaurant|video|stock|poi|beer|course|news|show|offering"
    "|artikel|produkt|producto|produto|produit|pelicula|filme)"
)
_VAGUE_ITEM = "(comment|content|place|location|page|question|problem|post|object|node|app)"
_RATING = "(ratings?|rate|score|stars?|overall|grade|bewertung|nota|note|valoracion|voto)"
_COUNT = (
    "(count|counts|cnt|plays|listens|clicks|views|visits|weight|quantity|qty|freq|frequency|units"
    "|menge|anzahl|cantidad|quantidade|quantite)"
)
_EVENT = (
    "(event|rating|review|order|purchase|invoice|transaction|visit|click|view|play|listen|bestell)"
)
_TIME = "(timestamp|datetime|date|time|ts|datum|zeit|fecha)"

# A role goes to the best tier that has a column: an id beats a name, a user beats a session.
_TIERS = {
    "user": [
        f"{_USER}{_ID}|id{_USER}|uid",
        f"{_USER}s?|u",
        f"{_USER}name",
        f"{_USER}?email(address)?",
        f"session{_ID}?",
    ],
    "item": [
        f"{_ITEM}{_ID}|id{_ITEM}|iid|asin|isbn|sku",
        f"{_ITEM}s?|i|parentasin",
        f"{_VAGUE_ITEM}{_ID}",
        f"{_ITEM}(name|title)|title",
    ],
    "rating": [
        f"{_RATING}(?<!note)",
        f"(my|user|star|review|{_ITEM}){_RATING}|{_RATING}(value|given|score|stars|\\d+)|r|vote",
    ],
    "count": [f"({_EVENT}|n|num|total)?{_COUNT}", "(hours|minutes)(played)?|playtime"],
    "time": [
        f"unix{_EVENT}?{_TIME}|{_EVENT}?timestamp(ms|s|utc)?|epoch",
        f"{_EVENT}?{_TIME}(ms|utc)?|t|when",
        f"(created|rated|reviewed|added|purchased|ordered|watched|played|viewed)(at|on|{_TIME})"
        f"|{_TIME}(created|rated|added)|created",
    ],
    "link": [
        f"({_USER}|u|uid|source|target|src|dst|from|to|friend|trust[eo]r|trustee|followe[rde])"
        f"{_USER}?{_ID}?[12ab]?{_ID}?"
    ],
    "target": ["(target|dst|to|friend|trustee|followe[de]).*"],
    "trust": ["trust(value|rating|score)?|weight|value|sign|rating"],
    "index": [r"(unnamed0|index|idx|indexlevel0|row|rowid|rownames|rownumber|id|no|nr)?"],
    # What is neither an id of users or items nor a rating, wherever it stands.
    "other": [
        f"(order|invoice|transaction|basket|cart|receipt|bestell(ung)?){_ID}?|.*(price|cost|preis)"
        "|(sub|line|order)?total|revenue|sales|discount|tax|profit|betrag|precio|prix|status|size"
        "|duration|age|gender|sex|year|month|day|hour|week|fold|split|rank|position|addtocartorder"
        "|reordered"
    ],
    "label": [
        f".*{_ID}(?<!paid)|tags?|category|genre|type|kind|event|action|behaviou?r|class|group"
        "|session|aisle|dept|department|store|brand|region|country"
    ],
    "amount": [".*amount"],
    "money": [".*(amount|price|preis)|(sub|line|order)?total|revenue|sales|betrag|precio|prix"],
    # Columns whose values are kinds of event, and those whose values may be.
    "event": [
        "(event|action|behaviou?r|activity|interaction|reaction)(type|typeid|name)?"
        "|(transaction|feedback)type"
        "|(is|was|has)?(return(ed)?|refund(ed)?|cancell?ed|clicked|purchased|bought|skipped)(flag)?"
        "|(is|was|has)click"
    ],
    # Like those, but a negative discount is no return, nor is a return ticket.
    "aside": [
        "(total|line|order|item)?(discount|coupon|promo|voucher|rebate|tax|fee|rounding)s?amount"
        "|(product|content|media|ticket|trip|fare|journey)(type|kind)"
    ],
    "status": [".*(type|typ|kind|status|state)|(beleg)?art|feedback|operation|verb"],
}


def plain(name: str) -> str:
    """A name without case, accents, punctuation, a unit in brackets or RecBole's type."""
    name = re.sub(r":(token|float)(_seq)?$|(?<=\w)\s*[(\[].*[)\]]$", "", name.strip())
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).casefold())


def named(role: str, names: Iterable[str]) -> list[int]:
    """The positions of the names that fit a role best."""
    keys = [plain(name) for name in names]
    for tier in _TIERS[role]:
        if found := [position for position, key in enumerate(keys) if re.fullmatch(tier, key)]:
            return found
    return []
