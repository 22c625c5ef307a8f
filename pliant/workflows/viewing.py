"""`pliant view`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pliant import storage
from pliant.arrays import Array
from pliant.errors import InputError
from pliant.outputs import files_among, require_new_file
from pliant.policies.reuse import trained_policy
from pliant.policies.run import Run
from pliant.poses import PoseLike
from pliant.progress import in_notebook, progress_bar
from pliant.report import opengl, video
from pliant.report.clip import Clip
from pliant.report.page import Animation, Figure, Page, embedded
from pliant.report.player import player
from pliant.report.stage import Stage
from pliant.settings import Values
from pliant.toolkit.tasks.catalogue import TaskLike, files_named
from pliant.toolkit.tasks.task import EvaluationRequest
from pliant.transfer.plan import Plan
from pliant.workflows.clips import clip_of
from pliant.workflows.options import Options, Settings, Target, gather, require_seed
from pliant.workflows.plans import open_plan
from pliant.workflows.played import Played
from pliant.workflows.results import Evaluation, Rehearsal
from pliant.workflows.showing import Shown
from pliant.workflows.skills import ChosenRobot, configure_run

Viewable = str | Path | Run | Plan | Evaluation | Rehearsal | Played


class _VideoFormat(NamedTuple):
    write: Callable[[Path, Iterable[Array]], None]
    media_type: str
    longest: int
    """Seconds."""


_VIDEOS = {
    ".mp4": _VideoFormat(video.write_mp4, "video/mp4", 3600),
    ".gif": _VideoFormat(video.write_gif, "image/gif", 60),
}


@dataclass(frozen=True, eq=False)
class View(Shown):
    clip: Clip
    path: Path | None
    ok = True

    def to_json(self) -> dict[str, object]:
        return {"ok": True, "seconds": self.clip.seconds, "path": self.path and str(self.path)}

    def __str__(self) -> str:
        text = f"{self.clip.title}: {self.clip.seconds:.1f} s"
        return text if self.path is None else f"{text}, written to {self.path}"

    def page(self) -> Page:
        """The video that was written, or else the clip in a player."""
        if self.path and (kind := _VIDEOS.get(self.path.suffix.lower())):
            film = embedded(self.path.read_bytes(), kind.media_type)
            return Page(self.clip.title, figures=[Figure("", "", film, True)])
        return Page(self.clip.title, animation=Animation("", player(self.clip)))


def view(
    source: Viewable,
    out: str | Path | None = None,
    *,
    robot: str | Path | None = None,
    site: str | None = None,
    tool: PoseLike | Path | None = None,
    base: PoseLike | None = None,
    task_frame: PoseLike | None = None,
    scene: str | Path | None = None,
    seed: int = 0,
    task: TaskLike | None = None,
    settings: Settings = None,
    config: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> View:
    """Show a plan's samples, a file of joints, an episode of a run, or what an evaluation or a playback did.

    `out` is a video (.mp4, .gif) or a page (.html). Without it there is a window, or in Jupyter the page inline.
    A run is shown as `evaluate` would run it; a reaching policy goes to three goals, which `seed` draws.
    `task` names a run's task file, if this user did not train it. Nothing else needs one.
    """
    require_seed(seed)
    out = None if out is None else Path(out)
    if out is not None:
        if out.suffix.lower() not in (*_VIDEOS, ".html"):
            raise InputError(f"Cannot tell what to write from the name {out}. End it in .mp4, .gif or .html.")
        require_new_file(out, overwrite, [source, *files_named(task), *files_among(robot, tool, scene, config)])
    target, given = Target(robot, site, tool, scene, base, task_frame), gather(settings, config, "view")
    clip = _clip(source, target, given, seed, task)
    if out is not None:
        _write(clip, out, progress)
    elif not in_notebook():
        opengl.open_window(_staged(clip, _VIDEOS[".mp4"]))
    return View(clip, out)


def _write(clip: Clip, out: Path, progress: bool) -> None:
    if out.suffix.lower() == ".html":
        with storage.new_file(out) as file:
            file.write_text(View(clip, None).page().html(), "utf-8")
        return
    kind = _VIDEOS[out.suffix.lower()]
    stage = _staged(clip, kind)
    with storage.new_file(out) as file, progress_bar("Filming", len(stage.tool), progress) as update:
        kind.write(file, opengl.frames(stage, lambda done: update(done, "")))


def _staged(clip: Clip, kind: _VideoFormat) -> Stage:
    """The clip at the rate of a film. Raises if it is too long for this kind of video."""
    if clip.seconds > kind.longest:
        raise InputError(
            f"The motion lasts {clip.seconds:.0f} s, and {kind.longest} s is the most. Write it as .html instead."
        )
    return Stage(clip.filmed(opengl.RATE_HZ))


def _clip(source: Viewable, target: Target, given: Values, seed: int, task: TaskLike | None) -> Clip:
    if isinstance(source, str | Path) and Path(source, "run.json").is_file():
        source = Run.load(source)
    if isinstance(source, Run):
        return _clip_of_run(source.with_task(task), target, given, seed)
    if isinstance(source, str | Path) and not Path(source).is_dir():
        world, motion = target.joint_file(source, Options(given))
        return clip_of(f"{Path(source).name} on {world.robot}", world, motion)
    target.require_unused("a plan or a result holds its own world")
    if given:
        raise InputError(f"{next(iter(given))} does not apply: a plan or a result is shown as it is. Leave it out.")
    if isinstance(source, str | Path | Plan):
        plan = open_plan(source)
        plan.require_intact()
        return clip_of(f"The plan on {plan.world.robot}", plan.world, plan.trajectory)
    return _clip_of_result(source)


def _clip_of_result(result: Evaluation | Rehearsal | Played) -> Clip:
    if isinstance(result, Evaluation):
        world = result.world.configured(result.task.configure)
        return clip_of(f"{result.task.section} on {result.robot}", world, result.trace.trajectory(world))
    if not isinstance(result, Rehearsal | Played) or result.playback is None:
        raise InputError("That holds no motion. View a run, a plan, or a contact evaluation or playback that finished.")
    world = result.playback.world
    return clip_of(f"The plan as played on {world.robot}", world, result.playback.trace.trajectory(world))


def _clip_of_run(run: Run, target: Target, given: Values, seed: int) -> Clip:
    task, options = configure_run(run, given)
    request = EvaluationRequest("policy", None, seed, as_trained=configure_run(run, {})[0])
    preview = task.preview(ChosenRobot(target, options), trained_policy(run), request)
    return clip_of(f"{task.title} on {preview.world.robot}", preview.world, preview.trajectory, preview.frames)
