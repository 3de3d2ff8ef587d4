import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import generate
import pytest

from cluseq_cli.commands.main import COMMANDS, cli

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MEASUREMENTS = ("benchmarks.md", "papers.md")  # their commands run for long, or need other tools and data
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    return [code for language, code in FENCE.findall(page.read_text("utf-8")) if language in languages]


def runnable(page):
    return [code for code in blocks(page, "sh") if not re.search("^#!|# Needs", code)]


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.fixture
def shell(tmp_path):
    """Run Bash in a folder that looks like a checkout, with this Python's cluseq on the path."""
    for name in ("sample_data", "docs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / "Makefile").write_text(*blocks(ROOT / "docs" / "recipes.md", "make"))
    program = tmp_path / "bin" / "cluseq"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m cluseq_cli "$@"\n')
    program.chmod(0o755)
    environment = os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}"}

    def run(script, status=0):
        command = ["bash", "-e", "-o", "pipefail", "-c", script]
        done = subprocess.run(
            command, input="", capture_output=True, text=True, cwd=tmp_path, env=environment
        )
        assert done.returncode == status, f"{script}\n{done.stderr}"
        return done

    return run


@pytest.mark.parametrize(
    "page", [page for page in MANUAL if page.name not in MEASUREMENTS and runnable(page)], ids=name_of
)
def test_shell_examples_run(page, shell):
    for script in runnable(page):
        shell(script)


@pytest.mark.parametrize("page", [page for page in MANUAL if blocks(page, "python")], ids=name_of)
def test_python_examples_run(page, monkeypatch, tmp_path, samples):
    (tmp_path / samples.name).symlink_to(samples)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})


def test_examples_that_cannot_run_here_still_name_real_options():
    code = "\n".join(block for page in MANUAL for block in blocks(page, "", "sh", "yaml"))
    examples = re.findall(r"(?:^|[|:] )cluseq ([a-z][^|>#\n]*)", code.replace("\\\n", ""), re.MULTILINE)
    assert len(examples) > len(COMMANDS)
    for example in examples:
        name, *words = example.split()
        command = cli.get_command(click.Context(cli), name)
        known = {flag for parameter in command.params for flag in parameter.opts} | {"--help"}
        assert {word for word in words if re.fullmatch("--?[a-z][a-z-]*", word)} <= known, example


def test_a_failed_gate_in_the_makefile_fails_again(shell, tmp_path):
    samples = tmp_path / "sample_data"
    wrong = "".join(f"p{number:03}\t{number % 2}\n" for number in range(1, 601))
    (samples / "proteins.labels.tsv").write_text(wrong)
    for _ in range(2):
        assert "Error 1" in shell("LC_ALL=C make proteins.members.tsv", status=2).stderr
    assert (tmp_path / "proteins.report.tsv").exists()


def anchors(page):
    headings = re.findall("^#+ (.*)", FENCE.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    prose = re.sub("`[^`\n]*`", "", FENCE.sub("", page.read_text("utf-8")))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", MANUAL, ids=name_of)
def test_links_resolve(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_leads_to_every_page():
    readme, *pages = MANUAL
    assert {page.resolve() for page in pages} <= {target.resolve() for target, _ in links(readme)}


def test_the_architecture_names_real_files():
    paths = re.findall(r"`([a-z_/]+\.py)`", (ROOT / "docs" / "architecture.md").read_text("utf-8"))
    assert paths
    assert [
        path for path in paths if not ((ROOT / path).exists() or (ROOT / "cluseq_cli" / path).exists())
    ] == []


def test_nothing_tells_users_to_install_the_name_from_an_index():
    by_name = re.compile(r"""install ["']?cluseq\b""")
    files = [*MANUAL, *(ROOT / "cluseq_cli").rglob("*.py")]
    assert [name_of(file) for file in files if by_name.search(file.read_text("utf-8"))] == []


def test_generated_pages_are_fresh():
    written = [ROOT / "docs" / "options.md", *(ROOT / "man").iterdir()]
    assert {page: page.read_text("utf-8") for page in written} == generate.pages(), "run: make docs"


@pytest.mark.skipif(not shutil.which("mandoc"), reason="needs mandoc")
def test_man_pages_are_clean():
    done = subprocess.run(["mandoc", "-T", "lint", *(ROOT / "man").iterdir()], capture_output=True, text=True)
    # That one complaint is about the machine's clock.
    assert [line for line in (done.stdout + done.stderr).splitlines() if "in the future" not in line] == []


@pytest.mark.skipif(not shutil.which("mandoc"), reason="needs mandoc")
def test_man_pages_show_text_as_it_was_written():
    text = r""".json 'a\b' `--min` ^~ é"""
    page = f".TH A 1 2020-01-01\n.SH NAME\n{generate.roff(text)}\n"
    assert text in subprocess.check_output(["mandoc", "-T", "utf8"], input=page, encoding="utf-8")


@pytest.mark.parametrize("words", [[], *([name] for name in COMMANDS)], ids=" ".join)
def test_every_help_has_an_example(words, capsys):
    cli.main([*words, "--help"], "cluseq", standalone_mode=False)
    assert " ".join(["Example: cluseq", *words]) in capsys.readouterr().out


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("cluseq bu", "build-pst"),
        ("cluseq stc --summ", "--summary"),
        ("cluseq cluster --preset pr", "protein"),
    ],
)
def test_bash_completes(shell, typed, offered):
    script = f"""
        eval "$(_CLUSEQ_COMPLETE=bash_source cluseq)"
        COMP_WORDS=({typed}) COMP_CWORD={typed.count(" ")}
        _cluseq_completion cluseq
        echo "${{COMPREPLY[@]}}"
    """
    if int(shell("echo $BASH_VERSINFO").stdout) < 4:
        pytest.skip("needs a newer Bash")
    assert shell(script).stdout.split() == [offered]
