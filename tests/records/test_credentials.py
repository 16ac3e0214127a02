"""Credentials are recognised by their shape. The ones here are made up, and built at run time."""

import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger_action import Ledger, credentials
from tests.records.samples import changed, digest, hashed, record


def filler(length, alphabet="aB3"):
    return (alphabet * length)[:length]


SECRETS = {
    **{prefix: prefix + filler(36) for prefix in ("ghp_", "gho_", "ghu_", "ghr_", "ghs_", "npm_", "sk-")},
    "long installation token": f"ghs_15368_{filler(90)}.{filler(60, 'x-Y_')}.{filler(40)}",
    "fine-grained": f"github_pat_{filler(22)}_{filler(59)}",
    "gitlab": "glpat-" + filler(20),
    "sk-ant": "sk-ant-" + filler(60, "aB-_"),
    "google": "AIza" + filler(35),
    "aws": "AKIA" + filler(16, "Q7"),
    "slack": "xoxb-1" + filler(30),
    "webhook": "hooks.slack.com/services/" + filler(44),
    "stripe": "sk_live_" + filler(24),
    "pypi": "pypi-AgE" + filler(70),
    "hugging face": "hf_" + filler(34, "aB"),
    "jwt": f"eyJ{filler(20)}.eyJ{filler(20)}.{filler(43)}",
    "pem": "-----BEGIN RSA " + f"PRIVATE KEY-----\n{filler(64)}",
}


@pytest.mark.parametrize("secret", SECRETS.values(), ids=SECRETS)
def test_a_credential_is_refused_by_its_field_and_never_shown(secret):
    validation = Ledger.validate(changed(record(), {"/routing/selection_reason/0": f"used {secret}, once"}))
    (problem,) = validation.records[0].problems
    assert (problem.code, problem.path) == ("secret_detected", "/routing/selection_reason/0")
    assert secret[-16:] not in repr(validation)
    assert credentials.redact(f"used ({secret}), once") == "used (***), once"


def test_a_credential_as_the_name_of_a_field_is_not_shown_either():
    validation = Ledger.validate(changed(record(), {f"/event/{SECRETS['ghp_']}": 1}))
    assert [(each.code, each.path) for each in validation.records[0].problems] == [
        ("secret_detected", "/event")
    ]


@pytest.mark.parametrize(
    "text",
    [
        digest("a"),
        hashed("a"),
        str(uuid.UUID(int=2**127 + 12345)),
        f"task-{hashed('a')}",
        f"risk-{hashed('a').upper()}",
        f"sk-{hashed('a')}",
        f"highs_{hashed('a')}",
        "deploy/ASIA-PACIFIC/01JGQ4ZK8W3X9T7R5M2N6B4VCD",
        "npm_config_registry_for_the_whole_organisation",
        "rotate the PRIVATE KEY",
    ],
)
def test_digests_and_ordinary_ids_raise_no_alarm(text):
    assert credentials.find(text) is None
    assert credentials.redact(text) == text


def test_the_token_in_use_counts_whatever_its_shape(monkeypatch):
    monkeypatch.setattr(credentials, "_in_use", frozenset())
    short, long = "no-known-shape", "no-known-shape-and-more"
    assert credentials.find(short) is None
    for token in (short, long, "tiny"):
        credentials.protect(token)
    assert credentials.find(credentials.basic_auth(short)) == "the token in use"
    assert credentials.redact(f"{long} {short} tiny") == "*** *** tiny"


@given(st.lists(st.sampled_from([*SECRETS.values(), " ", "a", "-"]) | st.text(max_size=3)).map(" ".join))
def test_nothing_is_found_in_what_was_redacted(text):
    assert credentials.find(credentials.redact(text)) is None
