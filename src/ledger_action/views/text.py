"""Keep strangers' text as text."""

import re
from urllib.parse import quote

from ledger_action.credentials import redact

# Control characters, line separators, changes of writing direction, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def one_line(text: str) -> str:
    """With no credential, and with what would steer a terminal spelled out."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), redact(text))


def for_log(line: str) -> str:
    """A runner obeys `::name::` at the start of a line, and `##[name]` anywhere in it."""
    return re.sub(r"^(\s*):(?=:)", r"\1:\\", one_line(line)).replace("##[", "##\\[")


def web_address(url: str | None) -> str | None:
    """`url` if it is one of the web, with nothing in it that could end a link."""
    if not url or not url.startswith(("https://", "http://")):
        return None
    return quote(redact(url), safe=":/?#&=%@+,", errors="replace")
