"""Which setting may be why a confined command failed, going by its output."""

import os
import re

from tracker.settings import FILE

# Node reports a folder that it may not make as missing.
_READ_ONLY = re.compile(
    r"(?im)^.*(read-only file system|\bEROFS\b|readonly database|\bENOENT\b.* mkdir '/).*"
)
# In quotes, or else up to a colon: it may have spaces.
_PATH = re.compile(r"""(?<=['"‘`])/[^'"’`\\]+|(?<!\S)/[^'":,\\]+""")
_OFFLINE = re.compile(
    r"(?i)network is unreachable|failure in name resolution|could not resolve host"
    r"|\b(EAI_AGAIN|ENETUNREACH)\b"
)
_NO_LOGIN = re.compile(
    r"(?i)not logged in|keyring|keychain|secret service|log ?in again|auth\w* (method|required)"
)


def about(output: str, switched_off: str | None) -> str:
    """Advice for a failed command, or "" if its output does not point to the sandbox.

    `switched_off` is the setting that left the command with no network, if one did.
    """
    if switched_off and _OFFLINE.search(output):
        return f"the sandbox gives it no network; see `{switched_off}` under [sandbox] in {FILE}"
    found = _READ_ONLY.search(output)
    if not found and os.environ.get("DBUS_SESSION_BUS_ADDRESS") and _NO_LOGIN.search(output):
        return (
            "the sandbox hides the desktop's keyring; keep the login in a file, or use --no-sandbox"
        )
    if not found:
        return ""
    # The program's own path may come first, as in `/bin/sh: 1: cannot create x`.
    paths = _PATH.findall(re.sub(r"^/\S*(sh|bin/\S+): ", "", found[0]))
    what = paths[-1].strip() if paths else "a path"
    return f"the sandbox keeps {what} read-only; see `write` under [sandbox] in {FILE}"
