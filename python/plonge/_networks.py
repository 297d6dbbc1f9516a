"""NetworkX's graphs as tables of edges."""

import sys
from typing import Any, TypeAlias

from plonge._native import Source
from plonge._tables import of_columns, plain
from plonge.errors import DataError

Network: TypeAlias = Any

NAME = "the graph's edges"

RELATION_ATTRIBUTES = ("relation", "predicate", "relationship", "rel", "edge_type", "type", "label")
"""Edge attributes that name a relation, likeliest first."""

ONLY_RELATION = "edge"


def is_network(value: object) -> bool:
    networkx = sys.modules.get("networkx")
    return networkx is not None and isinstance(value, networkx.Graph)


def _ends(network: Network) -> list[list[object]]:
    """Any node is a name, as a pair of coordinates is in a grid."""
    named = {node: str(node if isinstance(node, tuple | frozenset | float) else plain(node)) for node in network}
    if len(set(named.values())) < len(named):
        raise DataError(f"{NAME}: two nodes have the same name as text, as 1 and '1' have; rename one")
    edges = list(network.edges())
    return [[named[edge[end]] for edge in edges] for end in (0, 1)]


def edges(network: Network) -> Source:
    return of_columns(NAME, ["source", "target"], _ends(network))


def facts(network: Network, are_columns_named: bool) -> Source:
    """With `are_columns_named`, every attribute is a column beside `source` and `target`."""
    heads, tails = _ends(network)
    attributes = [own for *_, own in network.edges(data=True)]
    columns = {key: [own.get(key) for own in attributes] for key in {key: 0 for own in attributes for key in own}}
    if network.is_multigraph():
        columns.setdefault("key", [key for *_, key in network.edges(keys=True)])
    if are_columns_named:
        return of_columns(NAME, ["source", "target", *columns], [heads, tails, *columns.values()])
    of_text = [key for key, cells in columns.items() if any(isinstance(cell, str) for cell in cells)]
    chosen = [key for key in RELATION_ATTRIBUTES if key in columns][:1] or of_text
    if len(chosen) > 1:
        raise DataError(
            f"{NAME}: any of the attributes {chosen} may be the relation; name it, as in "
            f"columns={['source', chosen[0], 'target']}"
        )
    relations = columns[chosen[0]] if chosen else [ONLY_RELATION] * len(heads)
    return of_columns(NAME, ["head", "relation", "tail"], [heads, relations, tails])
