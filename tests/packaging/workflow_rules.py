"""Mistakes in workflows and actions that act lets through and GitHub does not, or should not.

Each rule takes a parsed file and yields a sentence for each fault.
"""

import json
import re

import yaml

from tests.act.third_party import PINS
from tests.act.tools import ROOT

OURS = re.compile(r"(?:idkmesh/ledger-action|\.)(?:/(?P<path>[^@]*))?(?:@(?P<ref>.+))?")


def parse(text):
    """Every scalar stays text, so `on` is not True."""
    return yaml.load(text, Loader=yaml.BaseLoader)


def jobs(document):
    """A composite action counts as one job."""
    return document.get("jobs") or {"runs": document["runs"]}


def steps(document):
    return [step for job in jobs(document).values() for step in job.get("steps", ())]


def calls(document):
    return [node for node in (*jobs(document).values(), *steps(document)) if "uses" in node]


def interface(call):
    """The declared inputs, secrets and outputs of our own action or workflow; None for anyone else's."""
    ours = OURS.fullmatch(call.get("uses", ""))
    if not ours:
        return None
    path = ROOT / (ours["path"] or "")
    if path.suffix != ".yml":
        return parse((path / "action.yml").read_text(encoding="utf-8"))
    return parse(path.read_text(encoding="utf-8"))["on"]["workflow_call"] or {}


def every_input_is_mapped(document):
    """act gives a composite step INPUT_* variables. GitHub gives it only its `env:`."""
    if "runs" in document:
        env = {name: value for step in steps(document) for name, value in step.get("env", {}).items()}
        for name in document.get("inputs", ()):
            variable = "LEDGER_INPUT_" + name.upper().replace("-", "_")
            if env.get(variable) != f"${{{{ inputs.{name} }}}}":
                yield f"input {name} is not mapped to {variable}"


def no_expression_in_a_script(document):
    """An expression is pasted into a script as code, also into one that our action runs."""
    scripts = [step.get("run", "") for step in steps(document)]
    ours = [call.get("with", {}) for call in calls(document) if OURS.fullmatch(call["uses"])]
    scripts += [given.get(name, "") for given in ours for name in ("run", "lookup")]
    for script in scripts:
        # A reusable workflow may pass its caller's script on whole, or else choose a fixed one.
        fixed = r"( \|\| inputs\.[\w-]+ && '[^']*' \|\| '')?"
        passed_on = re.fullmatch(rf"\$\{{\{{ inputs\.(run|lookup){fixed} \}}\}}", script)
        if "${{" in script and not (passed_on and any(script in given.values() for given in ours)):
            yield f"pass the expression through env: instead of {script!r}"


def dynamic_matrices_are_guarded(document):
    """act runs an empty matrix once. GitHub fails the workflow."""
    for name, job in jobs(document).items():
        for source in re.findall(
            r"fromjson\((needs\.[\w-]+\.outputs)", json.dumps(job.get("strategy")), re.I
        ):
            if source not in job.get("if", ""):
                yield f"job {name} needs an if: on {source}, for when its matrix is empty"


def other_actions_are_pinned(document):
    for call in calls(document):
        name, _, ref = call["uses"].partition("@")
        pinned = PINS.get("/".join(name.split("/")[:2]))
        if not OURS.fullmatch(call["uses"]) and ref != pinned:
            yield f"{call['uses']} is not the commit in tests/act/third_party.py ({pinned})"


def permissions_are_declared_per_job(document):
    """act has no permissions, and GitHub's default depends on the repository."""
    for name, job in document.get("jobs", {}).items():
        if not isinstance(job.get("permissions"), dict):
            yield f"job {name} does not list its permissions"


def our_inputs_exist(document):
    """An action only warns of an input that it does not have."""
    for call in calls(document):
        if (declared := interface(call)) is not None:
            for key, section in (("with", "inputs"), ("secrets", "secrets")):
                given = call[key] if isinstance(call.get(key), dict) else {}
                for name in given.keys() - declared.get(section, {}).keys():
                    yield f"{call['uses']} has no {name} among its {section}"


def our_outputs_exist(document):
    """An output that does not exist is silently empty."""
    scopes = [("(?:needs|jobs)", jobs(document), document)]
    scopes += [
        (
            "steps",
            {step.get("id"): step for step in job.get("steps", ())},
            job if "jobs" in document else document,
        )
        for job in jobs(document).values()
    ]
    for context, producers, scope in scopes:
        for producer, name in re.findall(rf"\b{context}\.([\w-]+)\.outputs\.([\w-]+)", json.dumps(scope)):
            if producer not in producers:
                yield f"nothing has the id {producer}"
            elif (declared := interface(producers[producer])) and name not in declared.get("outputs", ()):
                yield f"{producers[producer]['uses']} has no output {name}"


RULES = (
    every_input_is_mapped,
    no_expression_in_a_script,
    dynamic_matrices_are_guarded,
    other_actions_are_pinned,
    permissions_are_declared_per_job,
    our_inputs_exist,
    our_outputs_exist,
)


def faults(document):
    return [fault for rule in RULES for fault in rule(document)]
