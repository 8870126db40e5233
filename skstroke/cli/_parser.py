"""The commands and their options. This module imports nothing heavy."""

import argparse
import re
from pathlib import Path
from typing import NoReturn

from skstroke._utils.text import printable
from skstroke._utils.version import __version__

MODELS = {
    "default": "the best recogniser: SymbolClassifier for ink, DigitClassifier for images",
    "context": "ink: the default, told each symbol's size and place in its expression",
    "hbf49": "ink: the thesis's pipeline of preprocessing, HBF49 and a one-vs-all SVM",
    "pixels": "images: a one-vs-all SVM on normalised pixels",
    "tangent": "images: the nearest neighbour by tangent distance",
    "ovo": "a one-vs-one SVM, on HBF49 or on normalised pixels",
    "1nn": "the nearest neighbour, on the same",
    "tree": "a decision tree, on the same",
}


_Y_AXES = "auto", "up", "down"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"skstroke: error: {printable(message)} (see {self.prog} --help)\n")


def make_parser() -> argparse.ArgumentParser:
    """Return the parser of all commands."""
    parser = _Parser(prog="skstroke", description="Recognise handwritten symbols.")
    parser.add_argument("--version", action="version", version=f"skstroke {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    models = "models:\n" + "\n".join(f"  {name:9}{text}" for name, text in MODELS.items())

    def add_command(name: str, text: str, epilog: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=text,
            description=f"{text.capitalize()}.",
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    evaluate = add_command("evaluate", "measure and compare models on labelled data", models)
    _add_data(evaluate, required=False)
    evaluate.add_argument(
        "--model",
        action="append",
        choices=MODELS,
        metavar="NAME",
        help="a model from the list below; repeat it to compare several (default: default)",
    )
    evaluate.add_argument(
        "--test", nargs="+", metavar="DATA", help="test on this, instead of cross-validating"
    )
    evaluate.add_argument(
        "--test-y-axis", choices=_Y_AXES, help="--y-axis for the test data, if that differs"
    )
    evaluate.add_argument(
        "--by-writer", action="store_true", help="keep each writer to one side of every fold"
    )
    evaluate.add_argument("--folds", type=_count, metavar="K", help="(default: 5)")
    evaluate.add_argument("--report", type=Path, metavar="FILE.html", help="also write a web page")
    evaluate.add_argument(
        "--cache", type=Path, metavar="FOLDER", help="keep finished folds here, and resume from it"
    )
    evaluate.add_argument("--json", action="store_true", help="print one JSON object")

    train = add_command("train", "fit a model on labelled data and save it", models)
    _add_data(train, required=True)
    train.add_argument(
        "-o", "--output", type=Path, required=True, metavar="MODEL", help="the file to write"
    )
    train.add_argument(
        "--model",
        default="default",
        choices=MODELS,
        metavar="NAME",
        help="a model from the list below (default: default)",
    )

    predict = add_command("predict", "label symbols with a saved model")
    predict.add_argument("model", type=Path, metavar="MODEL", help="a file from skstroke train")
    _add_data(predict, required=True, labelled=False)
    predict.add_argument(
        "--top", type=_count, default=1, metavar="K", help="give the K best labels (default: 1)"
    )
    predict.add_argument("--json", action="store_true", help="print a JSON list")

    show = add_command("show", "describe data and draw a sheet of it")
    _add_data(show, required=False)
    show.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="PICTURE",
        help="write a PNG, PDF or SVG file, instead of opening a window",
    )
    show.add_argument("--label", action="append", help="draw only this class; may be repeated")
    show.add_argument(
        "--limit", type=_count, default=60, metavar="N", help="how many to draw (default: 60)"
    )

    add_command("compile", "compile all kernels now, so that no later use has to wait")
    return parser


def _add_data(parser: argparse.ArgumentParser, *, required: bool, labelled: bool = True) -> None:
    default = "" if required else " (default: synthetic ink)"
    parser.add_argument(
        "data",
        nargs="+" if required else "*",
        metavar="DATA",
        help=f"files, folders or archives, of ink or of images{default}",
    )
    parser.add_argument(
        "--y-axis",
        choices=_Y_AXES,
        default="auto",
        help="the way that y grows in the ink files (default: auto, each format's convention)",
    )
    parser.add_argument(
        "--columns",
        type=_columns,
        action="extend",
        default=[],
        metavar="ROLE=NAME,...",
        help="a table's own names for x, y, sample, stroke, label or writer, as in x=px,y=py",
    )
    if labelled:
        parser.add_argument(
            "--folder-labels",
            action="store_true",
            help="give unlabelled symbols the name of their folder",
        )
    else:
        parser.set_defaults(folder_labels=False)


def _columns(text: str) -> list[tuple[str, str]]:
    # Only a comma before another role separates, so that a name may hold one.
    pairs = [item.partition("=") for item in re.split(r",(?=\s*\w+\s*=)", text)]
    if not all(name.strip() for _, _, name in pairs):
        raise argparse.ArgumentTypeError(f"{text!r} is not like x=px,y=py")
    return [(role.strip(), name.strip()) for role, _, name in pairs]


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
