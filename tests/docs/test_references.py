"""What the pages name exists, and what exists is named."""

import re
from urllib.parse import urlsplit

import pytest
from typer.main import get_command

from docs.pages import PAGES, ROOT, Page
from facetry_workers.cli import QUICK, build_app

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def _tree(command, path=()):
    yield path, command
    for name, below in getattr(command, "commands", {}).items():
        yield from _tree(below, (*path, name))


COMMANDS = dict(_tree(get_command(build_app())))


def _is_group(path):
    return hasattr(COMMANDS[path], "commands")


def _options(command):
    return {"--help"} | {name for p in command.params for name in (*p.opts, *p.secondary_opts)}


def _options_in(line):
    return re.findall(r"(?<![^\s\[|])(--[a-z][\w-]*|-[a-zA-Z]\b(?!-))", line)


def _paths(words, path=()):
    """The commands that the words name. `a|b` names two, and a placeholder ends the name."""
    if not (_is_group(path) and words and re.fullmatch(r"[a-z][a-z|-]*", words[0])):
        return [path]
    choices = [(*path, name) for name in words[0].split("|")]
    return [end for to in choices for end in (_paths(words[1:], to) if to in COMMANDS else [to])]


def mentions(page):
    """Each command that the page names, with the line that names it."""
    for text in (*page.spans(), *page.shell_lines()):
        for line in re.findall(r"(?:^|^\w+=\S+ |\$\(|[;&|] |bin/)facetry (.*?)(?= [|&>]|$)", text):
            yield from ((path, line) for path in _paths(line.split()))
    for header, spans in page.cells():
        if group := re.fullmatch(r"[Cc]ommand|`facetry (\w+) …`", header):
            yield from _in_cell(spans, (group[1] or page.name,))


def _in_cell(spans, group):
    """A table may leave out `facetry`, and the group of its page or of the command before."""
    for span in spans:
        words = span.removeprefix("facetry ").split()
        if words[0][0].islower():
            is_below = (*group, words[0].partition("|")[0]) in COMMANDS
            for path in _paths(words, group if is_below else ()):
                yield path, span
                group = path[:-1]


def faults(page):
    for path, line in mentions(page):
        if path not in COMMANDS:
            yield f"no command `{' '.join(path)}`"
        elif path[:1] != ("meka",):  # it parses MEKA's options itself
            unknown = set(_options_in(line)) - _options(COMMANDS[path])
            yield from (f"no option {name} in `{line}`" for name in sorted(unknown))


@each_page
def test_every_command_and_option_exists(page):
    assert list(faults(page)) == []


def test_a_wrong_command_or_option_is_noticed_in_prose_tables_and_blocks(tmp_path):
    (tmp_path / "page.md").write_text(
        "Run `facetry trian`.\n\n```console\n$ facetry train --fast  # or --slow\n```\n\n"
        "| Command |\n| --- |\n| `models pin\\|nail`, `unpin [-z]` |\n"
    )
    assert list(faults(Page(tmp_path / "page.md"))) == [
        "no command `trian`",
        "no option --fast in `train --fast`",
        "no command `models nail`",
        "no option -z in `unpin [-z]`",
    ]


@each_page
def test_an_option_that_stands_alone_belongs_to_a_command_or_a_benchmark(page):
    scripts = "".join(path.read_text() for path in (ROOT / "tests/benchmarks").rglob("*.py"))
    known = set(re.findall(r'"(--[\w-]+)"', scripts)).union(*map(_options, COMMANDS.values()))
    named = {name for span in page.spans() if span[:2] == "--" for name in _options_in(span)}
    assert named - known == set()


def test_a_quick_command_is_whole_without_the_other_modules():
    for name in (name for names in QUICK.values() for name in names):
        alone = dict(_tree(get_command(build_app(name))))
        assert (name,) in alone
        assert {path for path in COMMANDS if path[:1] == (name,)} <= alone.keys()


def test_every_command_is_named_on_some_page():
    named = {path for page in PAGES for path, _ in mentions(page)}
    assert [path for path in COMMANDS if not _is_group(path) and path not in named] == []


@each_page
def test_the_scripts_and_make_targets_exist(page):
    text = "\n".join([*page.spans(), *page.shell_lines()])
    paths = re.findall(r"(?<![\w/])(?:tests|deploy|examples|shared|workers)/\w[\w./-]*", text)
    assert [path for path in paths if not (ROOT / path).exists()] == []
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"^make (\w+)", text, re.MULTILINE)) <= set(targets)


@each_page
def test_every_link_within_the_project_resolves(page):
    def resolves(link):
        target = page.path.parent / link.path if link.path else page.path
        return target.exists() and (not link.fragment or link.fragment in Page(target).anchors())

    links = [link for link in map(urlsplit, page.links()) if not link.scheme]
    assert [link.geturl() for link in links if not resolves(link)] == []


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    linked = {urlsplit(link).path for link in readme.links()}
    assert [page.name for page in others if f"docs/{page.path.name}" not in linked] == []


@each_page
def test_every_block_says_what_it_holds(page):
    """Otherwise a block marked `bash`, or not at all, would escape being run."""
    known = {"sh", "python", "console", "text", "json", "xml", "yaml"}
    assert {block.info for block in page.blocks()} <= known
