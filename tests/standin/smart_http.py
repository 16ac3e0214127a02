"""Git over HTTP. Git serves fetches; a push moves its branches here, so that rules and activity apply."""

import re

from . import branches
from .messages import Refusal, Reply

URL = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)")
_NO_COMMIT = "0" * 40
_FLUSH = b"0000"


def answer(request):
    name, action = URL.fullmatch(request.path).groups()
    service = request.params.get("service", action)
    pushing = service == "git-receive-pack"
    token = request.token
    repo = token and request.github.visible_repo(token, name)
    allowed = repo and token.can(repo, "contents", "write" if pushing else "read")
    if not token or (token.kind == "anonymous" and not allowed):
        return _text(401, "Invalid username or token.", {"www-authenticate": 'Basic realm="GitHub"'})
    if not repo:
        return _text(404, "Repository not found.")
    if not allowed or (pushing and repo.archived):
        return _text(403, f"Permission to {repo.name}.git denied to {token.login}.")

    protocol = request.headers.get("git-protocol", "")
    if action != "info/refs":
        body = _push(request, repo) if pushing else _upload_pack(repo, protocol, request.body)
        return Reply(200, body, {"content-type": f"application/x-{service}-result"})
    body = _push_advertisement(repo) if pushing else _upload_pack(repo, protocol, b"", "--advertise-refs")
    banner = _packet(f"# service={service}\n".encode()) + _FLUSH
    return Reply(200, banner + body, {"content-type": f"application/x-{service}-advertisement"})


def _text(status, message, headers=None):
    return Reply(status, f"{message}\n".encode(), {"content-type": "text/plain", **(headers or {})})


def _packet(data):
    return b"%04x%s" % (len(data) + 4, data)


def _upload_pack(repo, protocol, body, *options):
    config = ["-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true"]
    command = [*config, "upload-pack", "--stateless-rpc", *options, str(repo.path)]
    return repo.objects.run(*command, stdin=body, env={"GIT_PROTOCOL": protocol}).stdout


def _push_advertisement(repo):
    with repo.lock:
        lines = [f"{repo.head(branch)} refs/heads/{branch}" for branch in repo.branches()]
    lines = lines or [f"{_NO_COMMIT} capabilities^{{}}"]
    lines[0] += "\0report-status delete-refs ofs-delta"
    return b"".join(_packet(f"{line}\n".encode()) for line in lines) + _FLUSH


def _push(request, repo):
    body, offset, commands = request.body, 0, []
    while size := int(body[offset : offset + 4], 16):
        line = body[offset + 4 : offset + size].partition(b"\0")[0].decode()
        offset += size
        if not line.startswith("shallow "):
            commands.append(line.split())
    if pack := body[offset + 4 :]:
        repo.objects.run("unpack-objects", "-q", stdin=pack).check_returncode()
    with repo.lock:
        report = ["unpack ok", *(_update(request, repo, *command) for command in commands)]
    return b"".join(_packet(f"{line}\n".encode()) for line in report) + _FLUSH


def _update(request, repo, old, new, ref):
    if not ref.startswith("refs/heads/"):
        raise NotImplementedError(f"pushing {ref}, which is not a branch")
    branch = branches.branch_name(ref)
    if (head := repo.head(branch) or _NO_COMMIT) != old:
        return f"ng {ref} cannot lock ref '{ref}': is at {head} but expected {old}"
    try:
        branches.move(repo, request.token, branch, None if new == _NO_COMMIT else new)
    except Refusal as refusal:
        code = {"FORBIDDEN": "GH013: ", "BRANCH_PROTECTION_RULE_VIOLATION": "GH006: "}.get(refusal.type, "")
        return f"ng {ref} {code}{' '.join(refusal.message.split())}"
    return f"ok {ref}"
