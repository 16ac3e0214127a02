"""The body of a run's status comment."""

from ledger_action.github.comments import MAX_COMMENT_BYTES
from ledger_action.ledger.commenting import Card
from ledger_action.views import markdown, runs

_CUT = "This comment was cut to fit GitHub's limit. The status command shows all of it."
_FOOTER = "<sub>Kept up to date by ledger-action. An edit made by hand will be overwritten.</sub>\n"


def body_of(card: Card) -> str:
    room = MAX_COMMENT_BYTES - len(f"{card.marker}\n\n\n{_FOOTER}")
    return f"{card.marker}\n\n{markdown.render(runs.describe(card.status), room, _CUT)}\n{_FOOTER}"
