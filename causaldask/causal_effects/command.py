from __future__ import annotations

import argparse

from causaldask.causal_effects.options import EffectsFigureOptions, EffectsOptions
from causaldask.console.arguments import add_inputs, add_options, add_outputs, keywords
from causaldask.console.outputs import check_outputs, deliver


def configure(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_outputs(
        parser,
        "effects by lag (.csv, .json), the whole result (.nc, .zarr), a figure (.png, .svg, .pdf) or a "
        "report (.html)",
    )
    parser.add_argument(
        "--graph",
        metavar="FILE",
        help="in place of discovery: a CSV table of cause, effect and lag, or a saved result of discover",
    )
    add_options(parser, EffectsFigureOptions)
    add_options(parser, EffectsOptions)


def run(arguments: argparse.Namespace) -> None:
    from causaldask.causal_effects.result import Effects
    from causaldask.causal_effects.study import effects

    figure = EffectsFigureOptions.of(keywords(arguments, EffectsFigureOptions))
    check_outputs(arguments.output, Effects.writers, [*arguments.inputs, *filter(None, [arguments.graph])])
    result = effects(arguments.inputs, graph=arguments.graph, **keywords(arguments, EffectsOptions))
    deliver(result, arguments.output, kind=figure.kind)
