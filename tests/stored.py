"""Attempts in any state, made from the fields that the ledger stores."""

import json

from tracker.ledger import codec
from tracker.ledger.store import Change

LEASE = {"number": 1, "started": "2000-01-01T00:00:00.000Z", "expires": "9000-01-01T00:00:00.000Z"}


def record(ticket, **fields):
    return codec.record(json.dumps({"ticket": ticket, "attempts": [LEASE | fields]}).encode())


def attempt(**fields):
    return record("app/01", **fields).current


def put(ledger, ticket, **fields):
    ledger.update(lambda _: Change("Set up a test", [record(ticket, **fields)]))
