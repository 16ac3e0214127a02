"""Find credentials in stored files, at the speed of reading them."""

import json

from ledger_action import credentials
from ledger_action.errors import Problem
from ledger_action.records.rules import content_problems


class Screen:
    """Python takes longer to search a record than to check all its other rules. So Rust looks first."""

    def __init__(self) -> None:
        import jsonschema_rs

        self._is_suspect = jsonschema_rs.Draft202012Validator(
            {"pattern": credentials.loose_pattern()}, pattern_options=jsonschema_rs.RegexOptions()
        ).is_valid
        # Not in the pattern: a process may have held any number of tokens, and an error would quote it.
        self._in_use = [json.dumps(token, ensure_ascii=False)[1:-1] for token in credentials.shapeless()]

    def leaks(self, content: bytes) -> list[Problem]:
        """Where the credentials are, and of what kind; never their values."""
        text = content.decode(errors="replace")
        if not (self._is_suspect(text) or any(map(text.__contains__, self._in_use))):
            return []
        try:
            problems = content_problems(json.loads(text))
        except (ValueError, RecursionError):
            problems = content_problems(text)
        return [problem for problem in problems if problem.code == "secret_detected"]
