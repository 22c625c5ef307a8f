"""The notebooks, on a small budget; and how results show themselves."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import pliant
from tests.inputs import DATA

SMALL = "EPISODES, STEPS, GOALS = 256, 2048, 8"
SMALL += "; SETTINGS = {'ppo.goals': 256, 'ppo.solutions': 1, 'ppo.environments': 128, 'ppo.test_episodes': 8}"
EXPECTED = {
    "1": ["<progress", "Learning curve", "wall on iiwa14"],
    "2": ["<progress", "Path and stiffness", "It would bounce"],
    "3": ["<progress", "Error over the workspace", "end on their goal"],
    "4": ["Verdict: passed", "--slow-down", "torque of"],
    "5": ["The probe found", "The scene as a spring", "Played on the emulator"],
}


@pytest.mark.parametrize("number", EXPECTED)
def test_a_notebook_runs_on_the_public_api(number):
    (file,) = Path("notebooks").glob(f"{number}-*.ipynb")
    notebook = nbformat.read(file, 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    code = "\n".join(cell.source for cell in cells)
    assert {*re.findall(r"\bpliant\.(\w+)", code)} <= {*pliant.__all__} and "from pliant" not in code
    cells[0].source += f"\n{SMALL}"
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": "notebooks"}}).execute()
    outputs = [output for cell in cells for output in cell.outputs]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    shown = "".join(output.get("text") or output.data.get("text/html", "") for output in outputs)
    assert [text for text in ("<table", "<iframe", *EXPECTED[number]) if text not in shown] == []


def test_the_results_of_a_job_and_of_its_plan_show_themselves_as_tables(wall_job, circle, tmp_path):
    plan = wall_job.transfer.plan
    results = [wall_job, wall_job.training, wall_job.transfer, wall_job.rehearsal, wall_job.emulated]
    results += [pliant.check(plan), pliant.solve_ik(circle()), pliant.stability(1000)]
    results += [pliant.export(plan, tmp_path / "<i>.csv", format="csv", settings={"scene.measured": True})]
    for result in results:
        assert "<table" in (page := result._repr_html_()) and "<i>" not in page and "<html" not in page
        assert len(result._repr_mimebundle_()["text/plain"]) < 2000


def test_a_refusal_shows_its_reason(circle):
    assert "No joint angles give this pose" in pliant.transfer(circle(), base="5,0,0")._repr_html_()


def test_an_evaluation_in_drawn_scenes_shows_a_row_for_the_median_and_the_worst():
    page = pliant.evaluate(DATA / "format1/door", scenes=2).page()
    assert list(page.scores) == ["untrained, median", "untrained, worst", "policy, median", "policy, worst"]
    assert [figure.title for figure in page.figures] == ["The episode", "Path and stiffness"]
