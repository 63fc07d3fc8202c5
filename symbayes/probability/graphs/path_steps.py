"""Why each path is blocked, or why one is open, in words."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from symbayes.derivation.step import Graph, Step
from symbayes.probability.graphs.paths import Path, Paths
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Name, Node

_MOST_PATHS = 8
_LONGEST_SHOWN = 14  # variables of one path
_RULE = (
    "A path is blocked at a chain or a fork whose middle is given, and at a collider if neither it nor any of its "
    "descendants is given."
)
RULE = Step(say("Use d-separation. {}", _RULE))


def blocked(paths: Paths, conclusion: Node) -> Step:
    """`conclusion` is what follows from there being no open path."""
    ends = _between(paths)
    if (every := paths.every(_MOST_PATHS)) == []:
        return Step(say("No path joins {}.", ends), conclusion, figure=_figure(paths))
    if every is None:
        places = {(triple[1], paths.is_collider(*triple)): triple for triple in paths.stops}
        steps = [
            Step(say("At {}, as in {}.", _why_blocked(paths, each), _drawn(paths, each))) for each in places.values()
        ]
        reason = say(
            "Many paths join {}. Follow any from {}: it is blocked at one of these.", ends, _names(paths.sources)
        )
    else:
        stops = (next(each for each in paths.triples(path) if paths.is_blocked(*each)) for path in every)
        steps = [
            Step(say("{} is blocked at {}.", _drawn(paths, path), _why_blocked(paths, stop)))
            for path, stop in zip(every, stops, strict=True)
        ]
        count = f"There are {len(every)} paths from" if every[1:] else "There is one path from"
        reason = say("{} {}, and {} blocked.", count, ends, "each is" if every[1:] else "it is")
    verdict = Step(say("So they are d-separated, which makes them independent whatever the tables are."), conclusion)
    return Step(reason, steps=(*steps, verdict), figure=_figure(paths))


def opened(paths: Paths, path: Path) -> Step:
    plain = [name for triple in paths.triples(path) if not paths.is_collider(*triple) for name in triple[1:2]]
    reasons = [say("{} {} not given", _names(plain), "are" if plain[1:] else "is")] if plain else []
    if len(plain) > _LONGEST_SHOWN:
        reasons = [say("the middle of no chain or fork on it is given")]
    for _, name, _ in (triple for triple in paths.triples(path) if paths.is_collider(*triple)):
        seen = paths.descent(name)[-1]
        how = say("is given") if seen == name else say("has the descendant {}, which is given", Name(seen))
        reasons.append(say("the collider {} {}", Name(name), how))
    why = listed(reasons) if reasons else say("it is a single arrow")
    reason = say("The path {} is open: {}.", _drawn(paths, path), why)
    return Step(reason, figure=_figure(paths, paths.arrows(path)))


def _why_blocked(paths: Paths, triple: Path) -> Prose:
    before, name, after = triple
    if paths.is_collider(*triple):
        descendants = ", nor is any of its descendants" * bool(paths.children[name])
        return say("the collider {}, which is not given{}", Name(name), descendants)
    shape = "chain" if before in paths.parents[name] or after in paths.parents[name] else "fork"
    return say("{}, the middle of a {}, which is given", Name(name), shape)


def _between(paths: Paths) -> Prose:
    return say("{} to {}", _names(paths.sources, "or"), _names(paths.targets, "or"))


def _names(variables: Iterable[str], last: str = "and") -> Prose:
    return listed(map(Name, variables), last)


def _drawn(paths: Paths, path: Path) -> Prose:
    if len(path) > _LONGEST_SHOWN:
        return say("{} ... {}", _drawn(paths, path[:4]), _drawn(paths, path[-4:]))
    links = ((" → " if a in paths.parents[b] else " ← ", Name(b)) for a, b in pairwise(path))
    return (Name(path[0]), *(part for link in links for part in link))


def _figure(paths: Paths, marked: Sequence[tuple[str, str]] = ()) -> Graph | None:
    """Only where it shows more than the problem's own drawing."""
    graph = Graph.of(paths.parents, given=frozenset(paths.given), marked=frozenset(marked))
    return graph if paths.given or marked else None
