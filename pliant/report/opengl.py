"""A clip drawn by MuJoCo: in its viewer's window, or as the frames of a video."""

import importlib
import itertools
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.report.clip import FORCE_COLOUR, TRAIL_COLOUR
from pliant.report.stage import Stage
from pliant.report.video import RATE_HZ, SIZE

if TYPE_CHECKING:
    from mujoco.viewer import Handle

_TRAIL_POINTS = 150
_TRAIL_RADIUS, _ARROW_RADIUS = 0.003, 0.007
_FRAMING = 0.95
"""The share of the camera's ball that fills the picture's height. The ball is round and the motion is not."""
_CLOSING_SECONDS = 5
"""For the viewer's thread to end."""
_INSTEAD = "A page needs no OpenGL: write one with -o FILE.html."
_VIDEO_REMEDY = "Without a display, install OSMesa (`apt install libosmesa6`); with a GPU, set MUJOCO_GL=egl."
_WINDOW_REMEDY = "A window needs a display and its OpenGL driver (`apt install libgl1 libglx-mesa0`)."


def frames(stage: Stage, on_frame: Callable[[int], None]) -> Iterator[Array]:
    """One picture (row, column, 3) for each sample. `on_frame` is told how many are done."""
    model = stage.model
    width, height = SIZE
    model.vis.global_.offwidth, model.vis.global_.offheight = SIZE
    scene = mujoco.MjvScene(model, model.ngeom + model.nsite + 2 * _TRAIL_POINTS)
    scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = not _in_software()  # where they would take most of the time
    camera, options = mujoco.MjvCamera(), mujoco.MjvOption()
    viewport = mujoco.MjrRect(0, 0, width, height)
    font, corner = mujoco.mjtFont.mjFONT_NORMAL, mujoco.mjtGridPos.mjGRID_TOPLEFT
    _aim(camera, stage)
    with _context(model, _VIDEO_REMEDY) as context:
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        for index in range(len(stage.tool)):
            mujoco.mjv_updateScene(model, stage.show(index), options, None, camera, mujoco.mjtCatBit.mjCAT_ALL, scene)
            _annotate(scene, stage, index)
            mujoco.mjr_render(viewport, scene, context)
            mujoco.mjr_overlay(font, corner, viewport, stage.clip.caption(index), "", context)
            picture = np.empty((height, width, 3), np.uint8)
            mujoco.mjr_readPixels(picture, None, viewport, context)
            on_frame(index + 1)
            yield picture[::-1]  # OpenGL counts rows from the bottom


def open_window(stage: Stage) -> None:
    """Play over and over until the window is closed. The space bar pauses."""
    _require_window(stage.model)
    from mujoco import viewer

    paused = threading.Event()

    def on_key(key: int) -> None:
        if key != ord(" "):
            return
        if paused.is_set():
            paused.clear()
        else:
            paused.set()

    threads_before = set(threading.enumerate())
    try:
        window = viewer.launch_passive(
            stage.model, stage.show(0), key_callback=on_key, show_left_ui=False, show_right_ui=False
        )
    except RuntimeError as error:
        raise InputError(f"{error}: run `mjpython -m pliant view ...`. {_INSTEAD}") from None
    viewer_threads = set(threading.enumerate()) - threads_before
    try:
        _play(window, stage, paused)
    finally:
        window.close()
        for thread in viewer_threads:  # Python's exit would pull OpenGL from under it
            thread.join(_CLOSING_SECONDS)


def _play(window: "Handle", stage: Stage, paused: threading.Event) -> None:
    _aim(window.cam, stage)
    overlay = window.user_scn
    assert overlay is not None
    index, period = 0, 1 / RATE_HZ
    while window.is_running():
        with window.lock():
            stage.show(index)
            overlay.ngeom = 0
            _annotate(overlay, stage, index)
        window.set_texts((None, None, stage.clip.caption(index), None))
        window.sync()
        time.sleep(period - time.monotonic() % period)
        if not paused.is_set():
            index = (index + 1) % len(stage.tool)


def _require_window(model: mujoco.MjModel) -> None:
    """The viewer would wait for ever for a window that cannot open, so OpenGL is tried first."""
    if not _has_display():
        raise InputError(f"There is no display. {_WINDOW_REMEDY} Write a video with -o FILE.mp4. {_INSTEAD}")
    if sys.platform != "darwin":
        with _context(model, _WINDOW_REMEDY):
            pass


@contextmanager
def _context(model: mujoco.MjModel, remedy: str) -> Iterator[mujoco.MjrContext]:
    """Yield MuJoCo's rendering context, on an OpenGL context that is current."""
    with ExitStack() as stack:
        try:
            with warnings.catch_warnings(action="ignore"):  # GLFW warns at each call after it has failed
                back_end = importlib.import_module("mujoco.osmesa" if _in_software() else "mujoco")
                opengl = back_end.GLContext(*SIZE)
                stack.callback(opengl.free)
                opengl.make_current()
                context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_150)
                stack.callback(context.free)
        except Exception as error:  # each back end fails in a way of its own
            raise InputError(f"OpenGL did not start. {remedy} {_INSTEAD}") from error
        yield context


def _has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _in_software() -> bool:
    """Whether OSMesa draws. Otherwise MuJoCo chooses the OpenGL."""
    return not _has_display() and os.environ.get("MUJOCO_GL", "osmesa") in ("", "osmesa")


def _aim(camera: mujoco.MjvCamera, stage: Stage) -> None:
    camera.lookat = stage.camera.centre
    camera.azimuth = stage.camera.azimuth_deg
    camera.elevation = stage.camera.elevation_deg
    half_angle = np.radians(stage.model.vis.global_.fovy / 2)
    camera.distance = _FRAMING * stage.camera.radius / np.tan(half_angle)


def _annotate(scene: mujoco.MjvScene, stage: Stage, index: int) -> None:
    """Add the tool's path so far, and its force."""
    tip = stage.tool[index]
    every = len(stage.tool) // _TRAIL_POINTS + 1
    for start, end in itertools.pairwise([*stage.tool[:index:every], tip]):
        _connect(scene, mujoco.mjtGeom.mjGEOM_CYLINDER, _TRAIL_RADIUS, TRAIL_COLOUR, start, end)
    arrow = stage.clip.force[index] * stage.clip.metres_per_newton
    if arrow.any():  # MuJoCo draws an arrow at half its length
        _connect(scene, mujoco.mjtGeom.mjGEOM_ARROW, _ARROW_RADIUS, FORCE_COLOUR, tip, tip + 2 * arrow)


def _connect(
    scene: mujoco.MjvScene, shape: int, radius: float, colour: tuple[float, ...], start: Array, end: Array
) -> None:
    """Add a geom that runs from `start` to `end`."""
    geom = scene.geoms[scene.ngeom]
    mujoco.mjv_initGeom(geom, shape, np.zeros(3), np.zeros(3), np.zeros(9), np.array(colour, np.float32))
    mujoco.mjv_connector(geom, shape, radius, start, end)
    geom.category = mujoco.mjtCatBit.mjCAT_DECOR  # which casts no shadow
    scene.ngeom += 1
