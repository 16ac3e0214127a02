"""Write every file that is derived from the code: `./run python -m scripts.generate`."""

from pathlib import Path

from scripts.action_files import ACTIONS, action_file

ROOT = Path(__file__).parent.parent


def generated():
    """The content that each derived file should have. A test compares it with what is there."""
    return {ROOT / path: action_file(action) for action, (path, _, _) in ACTIONS.items()}


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content, "utf-8", newline="\n")
