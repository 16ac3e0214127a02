"""Write every file that is derived from the code: `./run python -m scripts.generate`."""

import re
from pathlib import Path

from scripts.action_files import ACTIONS, action_file
from scripts.reference import SECTIONS

ROOT = Path(__file__).parent.parent

_SECTION = re.compile(r"(<!-- generated: ([a-z-]+) -->\n).*?(<!-- end generated -->)", re.DOTALL)


def generated():
    """The content that each derived file should have. A test compares it with what is there."""
    files = {ROOT / path: action_file(action) for action, (path, _, _) in ACTIONS.items()}
    for page in sorted(ROOT.glob("docs/*.md")):
        text, sections = _SECTION.subn(_filled, page.read_text("utf-8"))
        if sections:
            files[page] = text
    return files


def _filled(section):
    return f"{section[1]}\n{SECTIONS[section[2]]()}\n\n{section[3]}"


if __name__ == "__main__":
    for path, content in generated().items():
        if not path.exists() or path.read_text("utf-8") != content:
            path.write_text(content, "utf-8", newline="\n")
