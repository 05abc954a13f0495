"""What workers have spent. A figure that nobody reported is None, never 0."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple


class Usage(NamedTuple):
    """`input_tokens` counts cached ones too. `cost` is in dollars."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None

    @classmethod
    def of(cls, input_tokens: object, output_tokens: object, cost: object = None) -> "Usage":
        """From figures that a program gave. What is no amount is unknown."""
        given = (input_tokens, output_tokens, cost)
        *tokens, dollars = (
            it
            if isinstance(it, int | float) and not isinstance(it, bool) and 0 <= it < 1e15
            else None
            for it in given
        )
        first, second = (None if count is None else int(count) for count in tokens)
        return cls(first, second, dollars)

    @classmethod
    def named(cls, figures: Mapping[str, object]) -> "Usage":
        return cls.of(*map(figures.get, cls._fields))

    def or_else(self, other: "Usage") -> "Usage":
        """With the other's figure wherever this has none, or 0."""
        pairs = zip(self, other, strict=True)
        return Usage._make(ours if theirs is None else ours or theirs for ours, theirs in pairs)

    @property
    def tokens(self) -> int | None:
        known = [count for count in (self.input_tokens, self.output_tokens) if count is not None]
        return sum(known) if known else None

    @property
    def brief(self) -> str:
        """The cost, or else the tokens."""
        if self.cost is None:
            return f"{self.tokens or 0:,} tokens"
        return f"${self.cost:,.{4 if 0 < self.cost < 0.1 else 2}f}"

    def __str__(self) -> str:
        """Empty if nothing is known."""
        counts = {"in": self.input_tokens, "out": self.output_tokens}
        tokens = ", ".join(f"{n:,} tokens {way}" for way, n in counts.items() if n is not None)
        if self.cost is None:
            return tokens and f"{tokens}, cost unknown"
        return f"{tokens}, {self.brief}" if tokens else self.brief


def total(usages: Iterable[Usage]) -> Usage:
    """The sum of the figures that are known."""
    columns = (
        [it for it in column if it is not None] for column in zip(Usage(), *usages, strict=True)
    )
    return Usage._make(round(sum(known), 9) if known else None for known in columns)
