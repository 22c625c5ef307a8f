"""`pliant view`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from pliant import storage
from pliant.errors import InputError
from pliant.outputs import files_among, require_new_file
from pliant.policies.run import Run
from pliant.poses import PoseLike
from pliant.progress import in_notebook, progress_bar
from pliant.report import opengl
from pliant.report.clip import Clip
from pliant.report.page import Animation, Figure, Page, embedded
from pliant.report.player import player
from pliant.report.stage import Stage
from pliant.toolkit.tasks.catalogue import TaskLike, file_named
from pliant.toolkit.tasks.reaching.settings import is_reaching
from pliant.transfer.plan import Plan
from pliant.workflows import clips
from pliant.workflows.checking import open_plan
from pliant.workflows.evaluating import evaluate
from pliant.workflows.options import Options, Settings, Target, gather, require_seed
from pliant.workflows.reaching import tour
from pliant.workflows.results import Evaluation
from pliant.workflows.showing import Shown
from pliant.workflows.skills import open_run

_VIDEOS = {  # suffix: (writer, media type, the most seconds)
    ".mp4": (opengl.write_mp4, "video/mp4", 3600),
    ".gif": (opengl.write_gif, "image/gif", 60),
}


@dataclass(frozen=True, eq=False)
class View(Shown):
    clip: Clip
    path: Path | None
    ok = True

    def to_json(self) -> dict[str, Any]:
        return {"ok": True, "seconds": self.clip.seconds, "path": self.path and str(self.path)}

    def __str__(self) -> str:
        return f"{self.clip.title}: {self.clip.seconds:.1f} s" + f", written to {self.path}" * bool(self.path)

    def page(self) -> Page:
        if self.path and (video := _VIDEOS.get(self.path.suffix.lower())):
            return Page(self.clip.title, figures=[Figure("", "", embedded(self.path.read_bytes(), video[1]), True)])
        return Page(self.clip.title, animation=Animation("", player(self.clip)))


def view(
    source: str | Path | Run | Plan | clips.Moved,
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
    if out and out.suffix.lower() not in (*_VIDEOS, ".html"):
        raise InputError(f"Cannot tell what to write from the name {out}. End it in .mp4, .gif or .html.")
    if out:
        require_new_file(out, overwrite, [source, file_named(task), *files_among(robot, tool, scene, config)])
    clip = _clip(source, Target(robot, site, tool, scene, base, task_frame), gather(settings, config), seed, task)
    if out and out.suffix.lower() == ".html":
        with storage.new_file(out) as file:
            file.write_text(View(clip, None).page().html(), "utf-8")
    elif out:
        write = _VIDEOS[out.suffix.lower()][0]
        stage = _staged(clip, out.suffix.lower())
        with storage.new_file(out) as file, progress_bar("Filming", len(stage.tool), progress) as update:
            write(file, opengl.frames(stage, lambda done: update(done, "")))
    elif not in_notebook():
        opengl.open_window(_staged(clip, ".mp4"))
    return View(clip, out)


def _staged(clip: Clip, suffix: str) -> Stage:
    if clip.seconds > (most := _VIDEOS[suffix][2]):
        raise InputError(f"The motion lasts {clip.seconds:.0f} s, and {most} s is the most. Write it as .html instead.")
    return Stage(clip.filmed(opengl.RATE_HZ))


def _clip(source: Any, target: Target, given: dict[str, Any], seed: int, task: TaskLike | None) -> Clip:
    path = Path(source) if isinstance(source, str | Path) else None
    if isinstance(source, Run) or (path and (path / "run.json").is_file()):
        run = open_run(source).with_task(task)
        if is_reaching(run.task):
            return clips.of_motion(f"{run.task} on {run.robot}", *tour(run, target, given, seed))
        return clips.of_result(cast(Evaluation, evaluate(run, **vars(target), settings=given)))
    if path and not path.is_dir():
        world, motion = target.joint_file(path, Options(given))
        return clips.of_motion(f"{path.name} on {world.robot}", world, motion)
    target.require_unused("a plan or a result holds its own world")
    if given:
        raise InputError(f"{next(iter(given))} does not apply: a plan or a result is shown as it is. Leave it out.")
    if path or isinstance(source, Plan):
        plan = open_plan(source)
        plan.require_intact()
        return clips.of_motion(f"The plan on {plan.world.robot}", plan.world, plan.trajectory)
    return clips.of_result(cast(clips.Moved, source))
