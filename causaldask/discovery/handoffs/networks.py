"""The graph for NetworkX, and as GraphML and DOT files."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from causaldask.discovery import tables
from causaldask.discovery.tables import MEASURES
from causaldask.output.text import printable

if TYPE_CHECKING:
    import networkx as nx

DETAILS = ("nonlinear", "kind", "sign", "direction", "when")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_networkx(dataset: xr.Dataset) -> nx.DiGraph:
    import networkx as nx

    undirected = tables.undirected(dataset)[["first", "second"]]
    graph = nx.DiGraph(undirected=list(undirected.itertuples(index=False, name=None)))
    if len(hidden := tables.hidden(dataset)):
        graph.graph["hidden"] = hidden.to_dict("records")
    graph.add_nodes_from(dataset["cause"].values)
    for row in tables.edges(dataset)[["cause", "effect", "lag", *MEASURES, *DETAILS]].to_dict("records"):
        cause, effect = row.pop("cause"), row.pop("effect")
        graph.add_edge(cause, effect, **{name: value for name, value in row.items() if _is_known(value)})
    return graph


def _is_known(value: Any) -> bool:
    return pd.notna(value) and value != ""


def write_graphml(dataset: xr.Dataset, path: Path) -> None:
    """Most readers refuse a mix of directed and undirected edges, so the latter are the graph's attribute."""
    import networkx as nx

    def legal(name: str) -> str:
        return _NOT_XML.sub(lambda found: printable(found[0]), name)

    graph = nx.relabel_nodes(to_networkx(dataset), legal)
    graph.graph["undirected"] = json.dumps([list(map(legal, pair)) for pair in graph.graph["undirected"]])
    if "hidden" in graph.graph:
        graph.graph["hidden"] = json.dumps(graph.graph["hidden"])
    nx.write_graphml_xml(graph, path, named_key_ids=True)


def write_dot(dataset: xr.Dataset, path: Path) -> None:
    """Drawn by Graphviz with the colours, widths and dashes of the graph figure."""
    from causaldask.discovery.figures.arrows import colour, line_width, top_strength
    from causaldask.discovery.figures.links import with_hidden

    links, names = with_hidden(dataset)
    lines, top = ['node [shape="box", style="rounded"]'], top_strength(links)
    # Graphviz reads character entities in a label.
    lines += [f"{_quoted(name)} [label={_quoted(printable(name).replace('&', '&amp;'))}]" for name in names]
    lines += [f'{_quoted(name)} [style="rounded,dashed"]' for name in names[dataset.sizes["cause"] :]]
    for link in links:
        attributes = {
            "label": ", ".join(map(str, link.lags)) + " (nonlinear)" * link.nonlinear,
            "color": colour(link),
            "penwidth": f"{line_width(link, top):.2f}",
            "style": ("solid", "dashed", "dotted")[link.steadiness],
            "dir": "forward" if link.directed else "none",
            "lag": link.lags[0],
            "strength": link.strength,
            "sign": int(np.sign(link.strength)) if link.signed else 0,
            "stability": link.stability,
        }
        listed = ", ".join(f"{key}={_quoted(value)}" for key, value in attributes.items() if pd.notna(value))
        lines.append(f"{_quoted(names[link.cause])} -> {_quoted(names[link.effect])} [{listed}]")
    path.write_text("digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n", encoding="utf-8")


def _quoted(value: Any) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", printable(str(value))) + '"'
