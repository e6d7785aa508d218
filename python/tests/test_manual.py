"""Runs the manual's Python examples.

A page's `python` blocks run in turn, as one program in a fresh folder. A `text output` block is what the block before
it prints, where `...` stands for any text. A block with `file=NAME` is written to that file instead.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "docs/guide/python.md"]
MARK = "end of a block"


def matches(shown, printed):
    pattern = re.escape(" ".join(shown.split())).replace(re.escape("..."), ".*")
    return re.fullmatch(pattern, " ".join(printed.split()))


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_print_what_is_shown(page, tmp_path):
    blocks = re.findall(r"^```(.*?)\n(.*?)^```$", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    for info, text in blocks:
        if name := re.search(r"file=(\S+)", info):
            (tmp_path / name[1]).write_text(text)
    examples = [at for at, (info, _) in enumerate(blocks) if info == "python"]
    assert examples
    program = "".join(f"{blocks[at][1]}\nprint({MARK!r})\n" for at in examples)
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    for at, printed in zip(examples, done.stdout.split(MARK), strict=False):
        for info, shown in blocks[at + 1 : at + 2]:
            assert info != "text output" or matches(shown, printed), printed
