"""Every command line that release 3c7b14c took is still taken."""

from pathlib import Path

import pytest

from techlead.cli.arguments import build_parser

COMMANDS = Path(__file__).with_name("surface") / "commands.txt"
MODEL_FLAGS = "--base-url=URL --model=NAME --env-file=FILE"
USAGES = [line for line in COMMANDS.read_text().splitlines() if not line.startswith("#")]


@pytest.mark.parametrize("usage", USAGES, ids=lambda usage: usage.partition(" --")[0])
def test_a_command_takes_its_arguments_and_flags(usage):
    words = usage.replace("+model", MODEL_FLAGS).split()
    required = [word for word in words if not word.startswith(("-", "["))]
    optional = [word.strip("[]") for word in words if word.startswith("[")]
    lines = [required, required + optional]
    for flag in (word for word in words if word.startswith("-")):
        name, _, values = flag.partition("=")
        lines += [[*required, name, *value.split()] for value in values.split("|")]
    parser = build_parser()
    for line in lines:
        assert parser.parse_known_args(line)[1] == []


def test_the_models_flags_may_come_before_the_command():
    assert build_parser().parse_known_args([*MODEL_FLAGS.split(), "doctor"])[1] == []


@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_it_describes_itself(flag, capsys):
    with pytest.raises(SystemExit) as stopped:
        build_parser().parse_args([flag])
    assert stopped.value.code == 0
    assert "techlead" in capsys.readouterr().out
