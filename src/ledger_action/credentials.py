"""Recognise credentials, so that none is stored or shown.

Only shapes that issuers publish are matched. A guess from entropy would flag every digest.
"""

import base64
import re
from typing import NamedTuple


class _Shape(NamedTuple):
    name: str
    hints: tuple[str, ...]  # substring tests are far cheaper than the pattern, so they go first
    pattern: str


_START = r"(?<![A-Za-z0-9])"
_SHAPES = (
    _Shape("a GitHub token", ("ghp_", "gho_", "ghu_", "ghr_"), r"gh[pour]_[A-Za-z0-9]{36,}"),
    _Shape("a GitHub token", ("ghs_",), _START + r"ghs_[A-Za-z0-9._-]{36,}"),
    _Shape("a GitHub token", ("github_pat_",), r"github_pat_[A-Za-z0-9]{20,}_[A-Za-z0-9_]{20,}"),
    _Shape("a GitHub token", ("eC1hY2Nlc3Mt",), r"eC1hY2Nlc3MtdG9rZW46[A-Za-z0-9+/]{10,}=*"),  # `basic_auth`
    _Shape("a GitLab token", ("glpat-",), r"glpat-[A-Za-z0-9_-]{20,}"),
    _Shape("an API key", ("sk-",), _START + r"sk-(?:ant|proj|svcacct|admin|or)-[A-Za-z0-9_-]{32,}"),
    _Shape("an API key", ("sk-",), _START + r"sk-(?=[a-z0-9]{0,48}[A-Z])[A-Za-z0-9]{32,}"),
    _Shape("a Google API key", ("AIza",), _START + r"AIza[A-Za-z0-9_-]{35}"),
    _Shape("an AWS access key", ("AKIA", "ASIA"), _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _Shape("a Slack token", ("xox",), _START + r"xox[abeprs]-[0-9][A-Za-z0-9-]{18,}"),
    _Shape("a Slack webhook", ("hooks.slack",), r"hooks\.slack\.com/services/[A-Za-z0-9/]{30,}"),
    _Shape("a Stripe key", ("k_live_",), _START + r"[sr]k_live_[A-Za-z0-9]{20,}"),
    _Shape("an npm token", ("npm_",), _START + r"npm_[A-Za-z0-9]{36}(?![A-Za-z0-9])"),
    _Shape("a PyPI token", ("pypi-AgE",), r"pypi-AgE[A-Za-z0-9_-]{50,}"),
    _Shape("a Hugging Face token", ("hf_",), _START + r"hf_[A-Za-z]{34}(?![A-Za-z0-9])"),
    _Shape("a signed web token", (".eyJ",), r"(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}"),
    _Shape(
        "a private key",
        ("PRIVATE KEY",),
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[A-Za-z0-9+/=\s]|\\[rn])*",
    ),
)
_HINTS = tuple({hint for shape in _SHAPES for hint in shape.hints})

# Shorter values would match ordinary words, and no issuer makes them.
_SHORTEST_TOKEN = 8

# Like the runner's list of masks this only grows, and it belongs to the process: a token that one
# client holds must not be stored through another.
_in_use: frozenset[str] = frozenset()


def basic_auth(token: str) -> str:
    """The form in which Git sends `token`."""
    return base64.b64encode(f"x-access-token:{token}".encode(errors="replace")).decode()


def protect(token: str) -> None:
    """Treat `token` as a credential from now on, whatever its shape."""
    global _in_use
    if len(token) >= _SHORTEST_TOKEN:
        _in_use |= {token, basic_auth(token)}


def suspect(text: str) -> bool:
    """A quick first look: false means that no part of `text` is a credential."""
    return any(map(text.__contains__, _HINTS)) or any(map(text.__contains__, _in_use))


def find(text: str) -> str | None:
    """Name the kind of credential in `text`, if there is one. Never returns the value."""
    if not suspect(text):
        return None
    if any(token in text for token in _in_use):
        return "the token in use"
    for shape in _SHAPES:
        if any(hint in text for hint in shape.hints) and re.search(shape.pattern, text):
            return shape.name
    return None


def redact(text: str) -> str:
    """Return `text` with every credential replaced by `***`."""
    if not suspect(text):
        return text
    for token in sorted(_in_use, key=len, reverse=True):  # one may be part of another
        text = text.replace(token, "***")
    for shape in _SHAPES:
        text = re.sub(shape.pattern, "***", text)
    return text


def loose_pattern() -> str:
    """The shapes, for a fast engine with no lookaround. It matches all that they match, and a little more."""
    return "|".join(re.sub(r"\(\?<?[!=][^)]*\)", "", shape.pattern) for shape in _SHAPES)


def shapeless() -> list[str]:
    """The credentials in use that `loose_pattern` would miss."""
    return [token for token in _in_use if not re.search(loose_pattern(), token)]
