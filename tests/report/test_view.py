"""Pages, videos and the window."""

import base64
import json
import os
import re
import shutil
import subprocess
import sys
from ctypes.util import find_library

import av
import numpy as np
import pytest
from PIL import Image

import pliant
from pliant.models.robot import BUILT_IN
from pliant.report.stage import Stage
from pliant.toolkit.kinematics import Chain
from pliant.workflows.options import Options, Target

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
HEADLESS = {key: value for key, value in os.environ.items() if key not in ("DISPLAY", "WAYLAND_DISPLAY", "MUJOCO_GL")}
PROBE = """<script>
const [canvas, slider, button, caption] = ["canvas", "input", "button", "output"].map((t) => document.querySelector(t));
function look(share) {
  slider.value = Math.round(share * slider.max);
  slider.dispatchEvent(new Event("input"));
  const rgba = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data, rows = [];
  let orange = 0;
  for (let at = 0; at < rgba.length; at += 4) {
    orange += rgba[at] > 150 && rgba[at + 1] > 55 && rgba[at + 1] < 115 && rgba[at + 2] < 20;
    if (rgba[at] > 200 && rgba[at + 1] < 45 && rgba[at + 2] > 30) rows.push(at / 4 / canvas.width);
  }
  return { caption: caption.value, orange, red: rows.length, row: rows.reduce((a, b) => a + b, 0) / rows.length };
}
const seen = { errors };
addEventListener("load", () => {
  Object.assign(seen, { frames: [0, 0.45, 0.7].map(look), pictures: [...document.images].map((i) => i.naturalWidth) });
  document.body.innerText = "SEEN" + JSON.stringify(seen);
});
</script>"""


@pytest.mark.parametrize("robot", BUILT_IN)
def test_the_page_of_a_joint_file_moves_the_tool_as_the_kinematics_do(robot, tmp_path):
    world = Target(robot, base="0.3,0.2,0.1,0.8,0,0,0.6").world(Options({}))
    t, file = np.linspace(2, 3, 31), tmp_path / "<b>joints.csv"
    joints = world.home + 0.1 * np.sin(3 * t)[:, None]
    names = ",".join(f"q{joint + 1}" for joint in range(world.size))
    np.savetxt(file, np.column_stack([t, joints]), delimiter=",", header=f"t,{names}", comments="")
    page = pliant.view(file, tmp_path / "page.html", robot=robot, base=world.base).path.read_text("utf-8")
    film = json.loads(re.search(r"parentElement, (.*)\);", page)[1])
    tool = np.frombuffer(base64.b64decode(film["tool"]), "<f4").reshape(-1, 3)
    assert tool == pytest.approx(Chain.of(world).on(world.base).forward(joints)[:, :3, 3], abs=1e-5)
    assert "<b>" not in page and "http" not in page.replace(json.dumps(film), "")


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_report_plays_the_rehearsal_in_a_browser(wall_job, tmp_path):
    listener = "<head><script>const errors = []; onerror = (message) => errors.push(message);</script>"
    (page := tmp_path / "page.html").write_text(wall_job.report.read_text("utf-8").replace("<head>", listener) + PROBE)
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [CHROMIUM, *flags, f"--user-data-dir={tmp_path}/profile", "--dump-dom", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=90, check=True).stdout
    seen = json.loads(re.search(r"SEEN(\{.*\})", dom)[1])
    start, low, high = seen["frames"]
    assert not seen["errors"] and len(seen["pictures"]) >= 6 and all(seen["pictures"])
    assert all(frame["orange"] > 200 for frame in seen["frames"])  # the iiwa's rings
    assert start["caption"] == "0.00 s   0.0 N" and float(low["caption"].split()[-2]) == pytest.approx(50, abs=1.5)
    assert start["red"] < 50 < low["red"] and high["row"] < low["row"] - 50  # the force's arrow climbs the wall


def view(*arguments, script="", **environment):
    command = [sys.executable, "-c", f"{script}\nfrom pliant.cli.main import console; console()", "view", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=HEADLESS | environment, timeout=120)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
def test_an_environment_that_cannot_render_says_what_to_install():
    script = "import pliant; pliant.gym_env('wall', render_mode='rgb_array').render()"
    failed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=HEADLESS, timeout=120)
    assert "InputError" in failed.stderr and "libosmesa6" in failed.stderr


@pytest.mark.skipif(not find_library("OSMesa"), reason="needs OSMesa")
@pytest.mark.parametrize("name", ["film.mp4", "film.GIF"])
def test_a_video_is_written_without_a_display(name, tmp_path):
    (tmp_path / "joints.csv").write_text("t,q1,q2\n0,1.2,-1\n0.4,0.3,1\n")
    result = view(tmp_path / "joints.csv", "--robot", "two-link", "-o", tmp_path / name, "--json")
    assert result.returncode == 0 and json.loads(result.stdout)["seconds"] == 0.4
    with av.open(str(tmp_path / name)) as file:
        frames = [(frame.time, frame.to_ndarray(format="rgb24").astype(int)) for frame in file.decode(video=0)]
    assert [time for time, _ in frames] == pytest.approx(np.arange(11) / 25)
    first, last = (picture[..., 2] > picture[..., 0] + 50 for _, picture in (frames[0], frames[-1]))  # the blue links
    assert first.sum() > 1000 and (first & last).sum() < 0.3 * first.sum()
    assert not name.endswith("GIF") or Image.open(tmp_path / name).info["loop"] == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_or_opengl_the_message_says_what_to_install(wall_job, tmp_path):
    plan, no_opengl = wall_job.transfer.path, "import sys; sys.modules['OpenGL'] = None"
    window, video = view(plan), view(plan, "-o", tmp_path / "film.mp4", script=no_opengl)
    assert (window.returncode, video.returncode) == (2, 2) and "Traceback" not in window.stderr + video.stderr
    assert "no display" in window.stderr and "-o FILE.html" in window.stderr and "libosmesa6" in video.stderr
    assert not list(tmp_path.iterdir())
    assert view(plan, "-o", tmp_path / "page.html", script=no_opengl).returncode == 0


def test_a_run_is_shown_in_the_scene_that_is_set(wall_job, tmp_path):
    stage = Stage(pliant.view(wall_job.training.path, tmp_path / "a.html", settings={"wall.position": 0.62}).clip)
    assert stage.data.body("scene/wall").xpos[0] == pytest.approx(0.62)
    assert stage.clip.force[-1, 0] == pytest.approx(1000 * (stage.tool[-1, 0] - 0.62), abs=0.2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "film.avi"], ".mp4, .gif or .html"),
        (["-o", "taken.html"], "--overwrite"),
        (["--robot", "iiwa7"], "--robot does not apply"),
        (["--set", "wall.position=0.61"], "wall.position does not apply"),
    ],
)
def test_bad_options_are_named(cli, wall_job, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken.html").write_text("mine")
    status, _, message = cli("view", wall_job.transfer.path, *options)
    assert status == 2 and cause in message and (tmp_path / "taken.html").read_text() == "mine"
