"""`swarmkit new-plugin`."""

import importlib.util
import json
import keyword
import re
import shlex
import tempfile
from pathlib import Path
from string import Template
from typing import Annotated

import typer

import swarmkit
from swarmkit._errors import SwarmkitError, unknown_name
from swarmkit.cli._output import printable

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")
_TEMPLATES = Path(__file__).with_name("plugin_template")

KINDS = {
    "problem": "A problem and a hook",
    "pareto": "A problem with several objectives",
    "permutation": "A problem on orderings and a move",
    "binary": "A problem on subsets",
    "suite": "A suite of problems with their data",
}
_KINDS_HELP = " ".join(f"{kind}: {description}." for kind, description in KINDS.items())


def new_plugin(
    name: Annotated[Path, typer.Argument(help="The package's name, and the folder to write.")],
    kind: Annotated[str, typer.Option("--kind", metavar="KIND", help=_KINDS_HELP)] = "problem",
) -> None:
    """Write a plugin package that works as it is, with its tests, for you to edit."""
    if kind not in KINDS:
        raise unknown_name("kind of plugin", kind, KINDS)
    words = _words(name) | {"description": KINDS[kind]}
    if name.exists() and (not name.is_dir() or any(name.iterdir())):
        raise SwarmkitError(f"{name} exists already. Choose another name, or move it away.")
    if not name.parent.is_dir():
        raise SwarmkitError(f"Cannot write {name}: there is no folder {name.parent}.")
    # Written beside its place and then moved, so that a failure leaves no half package.
    with tempfile.TemporaryDirectory(dir=name.parent, prefix=".") as scratch:
        draft = Path(scratch, "package")
        for target, text in _templates(kind, words["package"]).items():
            (draft / target).parent.mkdir(parents=True, exist_ok=True)
            (draft / target).write_text(Template(text).substitute(words), "utf-8")
        draft.replace(name)
    example = re.findall("(?m)^swarmkit run .*", (name / "README.md").read_text("utf-8"))[0]
    steps = [f"cd {shlex.quote(str(name))}", 'pip install -e ".[test]" && pytest', example]
    print(printable("\n  ".join([f"Wrote {name}. To install it and try it:\n", *steps])))


def _templates(kind: str, package: str) -> dict[str, str]:
    """Return the template of each file to write. A kind may add to the common pyproject.toml."""
    own = {
        file.relative_to(_TEMPLATES / kind).with_suffix("").as_posix(): file.read_text("utf-8")
        for file in (_TEMPLATES / kind).rglob("*.in")
    }
    common = (_TEMPLATES / "pyproject.toml.in").read_text("utf-8")
    return {
        "pyproject.toml": common + own.pop("pyproject.toml", ""),
        "README.md": own.pop("README.md"),
        f"tests/test_{package}.py": own.pop("test.py"),
        f"src/{package}/py.typed": "",
    } | {f"src/{package}/{path.removeprefix('package/')}": text for path, text in own.items()}


def _words(folder: Path) -> dict[str, str]:
    """Return what the templates' placeholders stand for."""
    if not _NAME.fullmatch(folder.name):
        raise SwarmkitError(
            f"{folder.name!r} cannot name a package. Start with a letter, and use letters, digits "
            "and hyphens, as in my-plugin."
        )
    package = folder.name.lower().replace("-", "_")
    taken = importlib.util.find_spec(package)
    if keyword.iskeyword(package) or package == "swarmkit_opt" or (taken and taken.origin):
        raise SwarmkitError(f"The name {package!r} is taken in Python already. Choose another.")
    install = Template((_TEMPLATES / "install.md.in").read_text("utf-8"))
    return {
        "name": package.replace("_", "-"),
        "package": package,
        "version": swarmkit.__version__,
        "install": install.substitute(swarmkit=shlex.join(_our_source())),
    }


def _our_source() -> list[str]:
    """Return the arguments with which pip finds swarmkit again, from its own record (PEP 610)."""
    from importlib.metadata import distributions

    records = (each.read_text("direct_url.json") for each in distributions(name="swarmkit-opt"))
    record = json.loads(next(records, None) or '{"url": "PATH/TO/swarmkit"}')
    if vcs := record.get("vcs_info"):
        return [f"{vcs['vcs']}+{record['url']}@{vcs['commit_id']}"]
    if record.get("dir_info", {}).get("editable"):
        return ["-e", record["url"]]
    return [record["url"]]
