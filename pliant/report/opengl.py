"""A clip drawn by MuJoCo: in its viewer's window, or as the frames of a video."""

import importlib
import itertools
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.report.clip import PUSH, TRAIL, Stage

SIZE = (720, 480)
RATE_HZ = 25
_TRAIL_POINTS = 150
_INSTEAD = "A page needs no OpenGL: write one with -o FILE.html."


@contextmanager
def _context(model: mujoco.MjModel, remedy: str) -> Iterator[mujoco.MjrContext]:
    with ExitStack() as stack:
        try:
            with warnings.catch_warnings(action="ignore"):  # GLFW warns at each call after it has failed
                opengl = importlib.import_module("mujoco.osmesa" if _in_software() else "mujoco").GLContext(*SIZE)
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
    """Otherwise MuJoCo chooses the OpenGL."""
    return not _has_display() and os.environ.get("MUJOCO_GL", "osmesa") in ("", "osmesa")


def _aim(camera: mujoco.MjvCamera, stage: Stage) -> None:
    camera.lookat, radius, camera.azimuth, camera.elevation = stage.camera
    camera.distance = 0.95 * radius / np.tan(np.radians(stage.model.vis.global_.fovy / 2))


def _annotate(scene: mujoco.MjvScene, stage: Stage, index: int) -> None:
    """The tool's path so far, and its force."""
    kinds, tool, every = mujoco.mjtGeom, stage.tool, len(stage.tool) // _TRAIL_POINTS + 1
    trail = [*tool[:index:every], tool[index]]
    strokes = [(kinds.mjGEOM_CYLINDER, 0.003, TRAIL, *ends) for ends in itertools.pairwise(trail)]
    push = stage.clip.force[index] * stage.clip.metres_per_newton
    strokes += [(kinds.mjGEOM_ARROW, 0.007, PUSH, tool[index], tool[index] + 2 * push)] * bool(push.any())
    for kind, width, colour, start, end in strokes:  # MuJoCo draws an arrow at half its length
        geom = scene.geoms[scene.ngeom]
        mujoco.mjv_initGeom(geom, kind, np.zeros(3), np.zeros(3), np.zeros(9), np.array(colour, np.float32))
        mujoco.mjv_connector(geom, kind, width, start, end)
        geom.category = mujoco.mjtCatBit.mjCAT_DECOR  # which casts no shadow
        scene.ngeom += 1


def frames(stage: Stage, on_frame: Callable[[int], None]) -> Iterator[Array]:
    """One picture (row, column, 3) for each sample."""
    model, everything = stage.model, mujoco.mjtCatBit.mjCAT_ALL
    model.vis.global_.offwidth, model.vis.global_.offheight = SIZE
    scene = mujoco.MjvScene(model, model.ngeom + model.nsite + 2 * _TRAIL_POINTS)
    scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = not _in_software()  # where they would take most of the time
    camera, options, whole = mujoco.MjvCamera(), mujoco.MjvOption(), mujoco.MjrRect(0, 0, *SIZE)
    _aim(camera, stage)
    remedy = "Without a display, install OSMesa (`apt install libosmesa6`); with a GPU, set MUJOCO_GL=egl."
    with _context(model, remedy) as context:
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        for index in range(len(stage.tool)):
            mujoco.mjv_updateScene(model, stage.show(index), options, None, camera, everything, scene)
            _annotate(scene, stage, index)
            mujoco.mjr_render(whole, scene, context)
            corner, picture = mujoco.mjtGridPos.mjGRID_TOPLEFT, np.empty((SIZE[1], SIZE[0], 3), np.uint8)
            mujoco.mjr_overlay(mujoco.mjtFont.mjFONT_NORMAL, corner, whole, stage.clip.caption(index), "", context)
            mujoco.mjr_readPixels(picture, None, whole, context)
            on_frame(index + 1)
            yield picture[::-1]


def write_mp4(path: Path, pictures: Iterable[Array]) -> None:
    import av

    with av.open(str(path), "w", options={"movflags": "faststart"}) as file:
        stream: Any = file.add_stream("h264", RATE_HZ, {"crf": "20", "preset": "veryfast"})
        (stream.width, stream.height), stream.pix_fmt = SIZE, "yuv420p"
        for picture in pictures:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")))
        file.mux(stream.encode())


def write_gif(path: Path, pictures: Iterable[Array]) -> None:
    """Every frame has the first one's colours, so that only what moves is stored."""
    from PIL import Image

    first, *rest = (Image.fromarray(picture) for picture in pictures)
    swatches = Image.fromarray(np.hstack([np.asarray(each) for each in (first, *rest[:: len(rest) // 3 + 1])]))
    palette = swatches.quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in (first, *rest))
    first.save(path, save_all=True, append_images=rest, duration=1000 // RATE_HZ, loop=0)


def open_window(stage: Stage) -> None:
    """Play over and over until the window is closed. The space bar pauses."""
    remedy = "A window needs a display and its OpenGL driver (`apt install libgl1 libglx-mesa0`)."
    if not _has_display():
        raise InputError(f"There is no display. {remedy} Write a video with -o FILE.mp4. {_INSTEAD}")
    if sys.platform != "darwin":
        with _context(stage.model, remedy):  # the viewer would wait for ever for a window that cannot open
            pass
    from mujoco import viewer

    paused, index, others = threading.Event(), 0, set(threading.enumerate())

    def pressed(key: int) -> None:
        if key == ord(" "):
            paused.clear() if paused.is_set() else paused.set()

    try:
        window = viewer.launch_passive(
            stage.model, stage.show(0), key_callback=pressed, show_left_ui=False, show_right_ui=False
        )
    except RuntimeError as error:
        raise InputError(f"{error}: run `mjpython -m pliant view ...`. {_INSTEAD}") from None
    drawing = set(threading.enumerate()) - others
    try:
        _aim(window.cam, stage)
        while window.is_running():
            with window.lock():
                stage.show(index)
                window.user_scn.ngeom = 0
                _annotate(window.user_scn, stage, index)
            window.set_texts((None, None, stage.clip.caption(index), None))
            window.sync()
            time.sleep(1 / RATE_HZ - time.monotonic() % (1 / RATE_HZ))
            index = (index + (not paused.is_set())) % len(stage.tool)
    finally:
        window.close()
        for thread in drawing:  # Python's exit would pull OpenGL from under it
            thread.join(5)
