"""Describes an aggregation, and spells it as the command's arguments."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass


class Agg:
    """A call of an aggregate function, such as Agg("sum", "price") or Agg("max", "price", 3).

    A string argument is a column's exact name, and a number is a parameter. Agg("count") counts
    rows. `where` names a bool column, and the function skips the rows where that is not true.
    """

    def __init__(self, function: str, *args: str | float, where: str | None = None) -> None:
        if not isinstance(function, str) or not function.isidentifier():
            raise ValueError(f'{function!r} is not a function name: write Agg("sum", "price")')
        if not all(isinstance(arg, str | int | float) for arg in args):
            raise TypeError(f"the arguments of {function} must be column names or numbers")
        self._columns = [arg for arg in (*args, where) if isinstance(arg, str)]
        listed = ", ".join(quote(arg) if isinstance(arg, str) else str(arg) for arg in args)
        if function.lower() == "count_distinct":
            function, listed = "count", f"distinct {listed}"
        self._call = f"{function}({listed or '*'})"
        if where is not None:
            self._call += f" filter {quote(where)}"

    def __repr__(self) -> str:
        return f"<Agg {self._call}>"


@dataclass(frozen=True)
class Grouping:
    """Keys, and aggregates by the names of their results."""

    keys: Sequence[str]
    aggs: Mapping[str, Agg]

    @staticmethod
    def checked(by: str | Sequence[str], aggs: Mapping[str, Agg]) -> "Grouping":
        if not isinstance(aggs, Mapping) or not all(isinstance(a, Agg) for a in aggs.values()):
            raise TypeError('aggs must map names to Agg, as in {"total": Agg("sum", "price")}')
        keys = [by] if isinstance(by, str) else list(by)
        if not all(isinstance(key, str) for key in keys):
            raise TypeError("by must be column names")
        if not keys and not aggs:
            raise ValueError("nothing to compute: give keys or aggregates")
        return Grouping(keys, aggs)

    def columns(self) -> list[str]:
        """Returns the columns that it reads, each once."""
        inputs = (column for agg in self.aggs.values() for column in agg._columns)
        return list(dict.fromkeys([*self.keys, *inputs]))

    def args(self, step: str) -> list[str]:
        return [
            f"--step={step}",
            *(f"--by={quote(key)}" for key in self.keys),
            *(f"--agg={agg._call} as {quote(name)}" for name, agg in self.aggs.items()),
        ]


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_all(names: Iterable[str]) -> str:
    return ",".join(map(quote, names))
