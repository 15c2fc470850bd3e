"""Finds the side of a join that each name means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ._frame import Frame


@dataclass(frozen=True)
class Sides:
    """The columns that a query needs, named as it names them. No name is on both sides."""

    fact: Frame
    dimension: Frame
    on: Sequence[tuple[str, str]]

    @property
    def fact_keys(self) -> list[str]:
        return [key for key, _ in self.on]

    @property
    def dimension_keys(self) -> list[str]:
        return [key for _, key in self.on]


def split(
    fact: Frame, dimension: Frame, on: str | Sequence[str] | Mapping[str, str], names: Sequence[str]
) -> Sides:
    if isinstance(on, str):
        on = [on]
    pairs = list(on.items()) if isinstance(on, Mapping) else [(key, key) for key in on]
    if not pairs:
        raise ValueError("on must name the columns that the join compares")

    sources: dict[str, dict[str, str]] = {"fact": {}, "dim": {}}
    for name in names:
        side, column = _resolve(name, fact.names, dimension.names, pairs)
        sources[side][name] = column

    def key_name(side: str, column: str) -> str:
        for name, source in sources[side].items():
            if source == column:
                return name
        name = column
        while any(name in taken for taken in sources.values()):
            name = f"{side}.{name}"
        sources[side][name] = column
        return name

    keys = [(key_name("fact", ours), key_name("dim", theirs)) for ours, theirs in pairs]
    return Sides(fact.select(sources["fact"]), dimension.select(sources["dim"]), keys)


def _resolve(
    name: str, fact: Sequence[str], dimension: Sequence[str], on: Sequence[tuple[str, str]]
) -> tuple[str, str]:
    if name in fact and name in dimension and (name, name) not in on:
        raise ValueError(f"both sides have {name!r}: write 'fact.{name}' or 'dim.{name}'")
    if name in fact:
        return "fact", name
    if name in dimension:
        return "dim", name
    side, _, column = name.partition(".")
    if column in {"fact": fact, "dim": dimension}.get(side, ()):
        return side, column
    raise ValueError(f"neither side of the join has a column named {name!r}")
