import io
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from cluseq_cli.writing.dot import Edge, Node, quoted, write_dot

AWKWARD = ['say "hi"]; 9 -> 9 [x="', "ends in \\", "\\N \\G \\n", "&amp; <b>bold</b>", "磁盘已满"]


def test_quoting():
    assert quoted("") == '""'
    assert quoted('a"\\\n&\x1b') == r'"a\"\\\n&amp;\\x1b"'


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize("text", [*AWKWARD, pytest.param("x\\" * 10_000, id="long")])
def test_graphviz_draws_the_text_as_given(text):
    out = io.StringIO()
    write_dot(out, [Node(0, "root"), Node(1, text, dashed=True)], [Edge(0, 1, "edge")], title="title")
    picture = subprocess.run(["dot", "-Tsvg"], input=out.getvalue().encode(), capture_output=True, check=True)
    drawn = {element.text for element in ElementTree.fromstring(picture.stdout).findall(".//{*}text")}
    assert drawn == {"root", text, "edge", "title"}
