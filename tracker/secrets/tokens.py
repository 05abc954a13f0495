"""Keys and tokens of known services, by the patterns of detect-secrets. None is tried online."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import NamedTuple


class Rule(NamedTuple):
    what: str
    # The library takes longer to import than a landing takes, so it waits for one of these.
    hints: tuple[str, ...]
    # A detector of the library, as `module.Class`.
    detector: str | None
    # For the kinds of key that are newer than the library.
    pattern: str | None = None


_RULES = (
    Rule(
        "an AWS key",
        ("AKIA", "ASIA", "ABIA", "ACCA", "aws_secret", "AWS_SECRET"),
        "aws.AWSKeyDetector",
    ),
    Rule("an Azure key", ("AccountKey=",), "azure_storage_key.AzureStorageKeyDetector"),
    Rule(
        "a GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        "github_token.GitHubTokenDetector",
        r"github_pat_\w{82}",
    ),
    Rule("a GitLab token", ("glpat-", "gldt-", "glrt-"), "gitlab_token.GitLabTokenDetector"),
    Rule("an npm token", (":_authToken=",), "npm.NpmDetector"),
    Rule("an OpenAI key", ("T3BlbkFJ",), "openai.OpenAIDetector", r"sk-[\w-]{20,99}T3BlbkFJ[\w-]+"),
    Rule("an Anthropic key", ("sk-ant-",), None, r"sk-ant-[a-z]{3,5}\d\d-[\w-]{80,}"),
    Rule("a Google key", ("AIza",), None, r"AIza[\w-]{35}(?![\w-])"),
    Rule("a private key", ("PRIVATE KEY", "PuTTY-User"), "private_key.PrivateKeyDetector"),
    Rule("a PyPI token", ("pypi-AgE",), "pypi_token.PypiTokenDetector"),
    Rule("a SendGrid key", ("SG.",), "sendgrid.SendGridDetector"),
    Rule("a Slack token", ("xox", "hooks.slack.com"), "slack.SlackDetector"),
    Rule("a Square secret", ("sq0csp-",), "square_oauth.SquareOAuthDetector"),
    Rule("a Stripe key", ("k_live_",), "stripe.StripeDetector"),
)
_DUMMY = r"(?i:example|dummy|fake|sample|placeholder|redacted|your|x{5})|0{6}|123456|(?i:abcdef)"
_REST = re.compile(r"^[\w-]+")
_KEY_BODY = r"[A-Za-z0-9+/]{40,}"
# How far around a hint the patterns look, and how many hints of one kind a file may have tried.
_REACH = 300
_TRIES = 2000


def found(text: str) -> Iterator[tuple[Rule, int, str]]:
    """Each with its rule and its place."""
    for rule in _RULES:
        for hint in rule.hints:
            at = -1
            for _ in range(_TRIES):
                at = text.find(hint, at + 1)
                if at < 0:
                    break
                if value := _secret_at(text, at, rule):
                    yield rule, at, value


def _secret_at(text: str, at: int, rule: Rule) -> str | None:
    # Every secret has a long run of such characters, and most prose has none.
    if not re.search(r"[\w+/-]{20}", text[at : at + _REACH]):
        return None
    for pattern in _patterns(rule):
        for match in pattern.finditer(text, max(0, at - _REACH), at + _REACH):
            if not match.start() <= at < match.end():
                continue
            # Some patterns match only the start of a token.
            value = match[0] + "".join(_REST.findall(text[match.end() : match.end() + _REACH]))
            if rule.what == "a private key":
                # The header alone is in any code that reads keys.
                body = re.search(_KEY_BODY, text[at : at + _REACH].partition("-----END")[0])
                value = (
                    body[0] + text[at : at + 4 * _REACH].partition("-----END")[0] if body else ""
                )
            elif match.start() and text[match.start() - 1].isalnum() and value[0].isalnum():
                # Part of a longer run, such as an image in base64.
                continue
            if len(set(value[-20:] if len(value) < 99 else value)) > 7:
                return None if re.search(_DUMMY, value[:120]) else value
    return None


@cache
def _patterns(rule: Rule) -> list[re.Pattern[str]]:
    patterns = [re.compile(rule.pattern)] if rule.pattern else []
    if rule.detector:
        module, name = rule.detector.split(".")
        patterns += getattr(import_module(f"detect_secrets.plugins.{module}"), name).denylist
    return patterns
