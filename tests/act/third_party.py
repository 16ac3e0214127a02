"""The third-party actions that act can run offline: their pins, and local actions to put in their place."""

import json
import sys
from pathlib import Path

PINS = {
    "actions/cache": "55cc8345863c7cc4c66a329aec7e433d2d1c52a9",  # v6.1.0
    "actions/checkout": "3d3c42e5aac5ba805825da76410c181273ba90b1",  # v7.0.1, which act plays itself
    "actions/deploy-pages": "368f82528645a54fb793d4d04e342629a3f51346",  # v5.0.1
    "actions/download-artifact": "3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c",  # v8.0.1
    "actions/setup-python": "5fda3b95a4ea91299a34e894583c3862153e4b97",  # v7.0.0, for CI alone
    "actions/upload-artifact": "043fb46d1a93c77aae656e7c1c64a875d1fc6a0a",  # v7.0.1
    "actions/upload-pages-artifact": "fc324d3547104276b827a68afc52ff2a11cc49c9",  # v5.0.0
    "slackapi/slack-github-action": "91efab103c0de0a537f72a35f6b8cda0ee76bf0a",  # v2.1.1, in one example
}

# action: the functions of fakes.py for its main step and its post step
STEPS = {
    "actions/cache": ("restore_cache", "save_cache_after_job"),
    "actions/cache/restore": ("restore_cache",),
    "actions/cache/save": ("save_cache",),
    "actions/deploy-pages": ("deploy_pages",),
    "actions/download-artifact": ("download_artifact",),
    "actions/upload-artifact": ("upload_artifact",),
    "actions/upload-pages-artifact": ("upload_pages_artifact",),
}

# Only a JavaScript action can have a post step, so each is one that hands over to Python.
SHIM = "process.exit(require('child_process').spawnSync({}, {}, {{stdio: 'inherit'}}).status ?? 1);\n"


def write_actions(directory):
    """Write the local actions, and return the directory for each `owner/name@commit`."""
    fakes = str(Path(__file__).with_name("fakes.py"))
    for action, functions in STEPS.items():
        home = directory / action
        home.mkdir(parents=True, exist_ok=True)
        runs = {"using": "node20"}
        for stage, function in zip(("main", "post"), functions, strict=False):
            arguments = ["-I", "-S", fakes, function]
            (home / f"{stage}.js").write_text(SHIM.format(json.dumps(sys.executable), json.dumps(arguments)))
            runs[stage] = f"{stage}.js"
        if "post" in runs:
            runs["post-if"] = "success()"
        (home / "action.yml").write_text(json.dumps({"name": action, "description": action, "runs": runs}))
    return {f"{action}@{commit}": directory / action for action, commit in PINS.items() if action in STEPS}
