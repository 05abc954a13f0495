"""All that a program can count on, as one JSON object."""

from . import declared, scenario, servers


def record(repo):
    return {
        "python": declared.python(),
        "commands": declared.commands(),
        "replies": scenario.play(repo),
        "settings": (scenario.SETTINGS + scenario.MORE_SETTINGS).splitlines(),
        "variables": scenario.variables(),
        "board": servers.board(repo),
        "mcp": servers.mcp(repo),
    }
