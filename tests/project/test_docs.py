"""The manual's examples print what it shows, its links lead somewhere, and docstrings are right.

On each page, in order and in an empty folder: a block with title="FILE" is saved as that file, a
python block continues the page's script, and each `$ ` line of a console block is run. The lines
under a command, or a text block straight after a python block, must be what it prints, where
"..." stands for anything.

Run this file as a script to redraw the gallery's pictures, or give it some of the pages' names.
"""

import ast
import contextlib
import doctest
import importlib
import inspect
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import types
from pathlib import Path

import pytest
from PIL import Image

from swarmkit.cli import main

ROOT = Path(__file__).resolve().parents[2]
DOCS, GALLERY = ROOT / "docs", ROOT / "docs" / "gallery"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md")), *sorted(GALLERY.glob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
OUTPUT = re.compile(r"\s*```text\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
LOOSE = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def name_of(page):
    return str(page.relative_to(ROOT).with_suffix("")).removeprefix("docs/")


def run_program(words, given):
    """Return what a program prints. Ours runs in this process, which saves its start."""
    if words[0] != "swarmkit":
        return subprocess.run(words, input=given, stdout=subprocess.PIPE, check=True).stdout
    printed = io.TextIOWrapper(io.BytesIO(), "utf-8")
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(printed):
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given), "utf-8"))
        status = main(words[1:])
    printed.flush()
    assert status == 0, shlex.join(words)
    return printed.buffer.getvalue()


def run_command(line):
    """Run a pipeline, which may end in `> FILE`, and return what reaches the terminal."""
    pipeline, _, file = line.partition(" > ")
    printed = b""
    for stage in pipeline.split(" | "):
        printed = run_program(shlex.split(stage, comments=True), printed)
    if file:
        Path(file).write_bytes(printed)
    return "" if file else printed.decode()


def run_page(page, folder, patch):
    """Yield each example with the output that the page shows, and the output that it gave."""
    script = types.ModuleType("__main__")
    patch.chdir(folder)
    patch.syspath_prepend(folder)
    patch.setitem(sys.modules, "__main__", script)
    patch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    patch.setenv("COLUMNS", "100")
    patch.setenv("LOKY_MAX_CPU_COUNT", "1")  # studies then start no workers, unless told to
    text = page.read_text("utf-8")
    for block in BLOCK.finditer(text):
        language, title, body = block.groups()
        if title:
            Path(title).write_text(body, "utf-8")
        elif language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(body, f"<{page.name}>", "exec"), vars(script))
            shown = OUTPUT.match(text, block.end())
            yield body, shown[1] if shown else "", printed.getvalue()
        elif language == "console":
            for line, shown in COMMAND.findall(body.replace("\\\n", " ")):
                yield line, shown, run_command(line)


def pictures_of(page):
    """Return the pictures that a page of the gallery shows, which its code must draw."""
    shown = re.findall(r"!\[[^]]*\]\((.*?)\)", page.read_text("utf-8"))
    return shown if page.parent == GALLERY and page.stem != "index" else []


def has_examples(page):
    return re.search("^```(python|console)", page.read_text("utf-8"), re.MULTILINE)


def matches(shown, printed):
    return not shown or doctest.OutputChecker().check_output(shown, printed, LOOSE)


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=name_of)
def test_the_examples_print_what_the_page_shows(page, tmp_path, monkeypatch):
    if page.stem == "filter" and not shutil.which("ngspice"):
        pytest.skip("needs ngspice")
    for example, shown, printed in run_page(page, tmp_path, monkeypatch):
        assert matches(shown, printed), f"{example}\nprints\n{printed}\nand not\n{shown}"
    assert [name for name in pictures_of(page) if not (tmp_path / name).exists()] == []


def test_a_wrong_output_would_be_noticed(tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text(
        "```python\nprint(12)\n```\n\n```text\n13\n```\n\n"
        "```console\n$ echo 12 | cat\n1...\n$ swarmkit --version\nswarmkit 0.0\n```\n"
    )
    examples = run_page(page, tmp_path, monkeypatch)
    assert [matches(shown, printed) for _, shown, printed in examples] == [False, True, False]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    prose = re.sub("`.*?`", "", BLOCK.sub("", page.read_text("utf-8")))
    for file, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", prose):
        yield (page.parent / file).resolve() if file else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{target.name}#{anchor}"


def test_the_indexes_list_every_page():
    listed = {target for index in (DOCS, GALLERY) for target, _ in links(index / "index.md")}
    assert [page.name for page in PAGES[1:] if page not in {*listed, DOCS / "index.md"}] == []


def modules():
    """Yield the name and the file of each module in the source."""
    for source in (ROOT, ROOT / "problems", ROOT / "plugins"):
        for file in sorted(source.glob("swarmkit*/**/*.py")):
            parts = file.relative_to(source).with_suffix("").parts
            yield ".".join(parts).removesuffix(".__init__"), file


def examples_in_the_source():
    for module, file in modules():
        source = file.read_text("utf-8")
        for node in ast.walk(ast.parse(source)) if ">>> " in source else ():
            documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            if documented and ">>> " in (text := ast.get_docstring(node) or ""):
                yield pytest.param(module, text, id=f"{module} {getattr(node, 'name', '')}")


@pytest.mark.parametrize(("name", "docstring"), list(examples_in_the_source()))
def test_docstring_examples(name, docstring, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(name)
    lazy = {each: getattr(module, each) for each in getattr(module, "__all__", ())}
    test = doctest.DocTestParser().get_doctest(docstring, vars(module) | lazy, name, None, None)
    failed, attempted = doctest.DocTestRunner(optionflags=LOOSE).run(test)
    assert failed == 0 < attempted


def public_objects():
    """Yield the full name and the docstring of each public class and function."""
    for module in (importlib.import_module(name) for name, _ in modules() if "._" not in name):
        for name in module.__all__:
            thing = getattr(module, name)
            if inspect.isclass(thing) or inspect.isfunction(thing):
                yield f"{module.__name__}.{name}", thing.__doc__ or ""


def test_most_public_classes_and_functions_have_an_example():
    docstrings = dict(public_objects())
    lacking = [name for name, text in docstrings.items() if ">>> " not in text]
    assert len(lacking) <= 0.3 * len(docstrings), f"{len(lacking)} of {len(docstrings)}: {lacking}"


def redraw(page):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        for _, _, printed in run_page(page, Path(folder), patch):
            print(printed, end="")
        for name in pictures_of(page):  # a palette makes the file a third of the size
            small = Image.open(name).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
            small.save(GALLERY / name, optimize=True)


if __name__ == "__main__":
    import matplotlib

    matplotlib.rcParams["savefig.dpi"] = 120
    for page in filter(pictures_of, PAGES):
        if page.stem in sys.argv[1:] or not sys.argv[1:]:
            redraw(page)
