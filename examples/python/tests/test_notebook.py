from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import nbformat
import pytest
from nbclient import NotebookClient

EXAMPLE = Path(__file__).parents[1] / "market.ipynb"

# The runner's own warnings are not ours to fail on.
pytestmark = pytest.mark.filterwarnings("default")


def test_the_example_and_what_a_reader_may_try_next() -> None:
    notebook = nbformat.read(EXAMPLE, as_version=4)
    count = len(notebook.cells)
    more = [
        notebook.cells[2].source,
        "%%game\nprint 1\nprint qualty",
        '%%game\nprint "<b>x</b>"\nplot run.p with title = "<script>&"',
        "%%game other\nprint quality",
        "%%game products\nprint 1",
    ]
    notebook.cells += map(nbformat.v4.new_code_cell, more)
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": EXAMPLE.parent}}).execute()
    outputs: list[Any] = [cell.get("outputs", []) for cell in notebook.cells]
    assert not [output for cell in outputs[: count + 1] for output in cell if output.output_type == "error"]
    assert "firm 3" in outputs[2][0].text

    again, typo, markup, other, clash = outputs[count:]
    assert "firm 4" in again[-1].text
    assert typo[0].text == "1\n"
    assert typo[1].traceback[0].startswith("cell:3:7: ") and typo[1].traceback[-1] == "  Did you mean quality?"
    assert (markup[0].name, markup[0].text) == ("stdout", "<b>x</b>\n")
    picture = ElementTree.fromstring(markup[1].data["image/svg+xml"])
    assert not [element for element in picture.iter() if element.tag.endswith("script")]
    assert other[0].ename == "ScriptError"
    assert "products holds a DataFrame" in clash[0].text


def test_the_stop_button_keeps_the_session() -> None:
    endless = "%%game\nparam kept = 7\nfor a in 1..100000 {\nfor b in 1..100000 {\nassert a > 0\n}\n}"
    cells = map(nbformat.v4.new_code_cell, ["%load_ext bestreply", "%%game\nprint 1", endless, "%%game\nprint kept"])
    notebook = nbformat.v4.new_notebook(cells=list(cells))
    NotebookClient(
        notebook,
        allow_errors=True,
        interrupt_on_timeout=True,
        timeout_func=lambda cell: 2 if cell.source == endless else None,
        resources={"metadata": {"path": EXAMPLE.parent}},
    ).execute()
    assert notebook.cells[2].outputs[0].ename == "KeyboardInterrupt"
    assert notebook.cells[3].outputs[0].text == "7\n"
