"""Whatever a model states about a limit, a torque or a collision is honoured, refused by name, or left unchecked."""

import mujoco
import numpy as np
import pytest

import pliant
from pliant import InputError, storage
from pliant.models.robot import load_robot
from pliant.models.stored_world import load_world, save_world
from pliant.models.world import assemble
from pliant.toolkit.tasks.contact.door import Door

T = np.linspace(0, 2, 401)
SWING = pliant.minimum_jerk(T, 2) - 0.5
POST = '<geom name="post" type="cylinder" pos=".9 0 1" size=".02 .5"/>'
INERTIAL = '<inertial><origin xyz=".25 0 0"/><mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01"/></inertial>'
BAR = '<origin xyz=".25 0 0"/><geometry><box size=".5 .04 .04"/></geometry>'
LIMIT = '<limit lower="-3" upper="3" effort="100" velocity="5"/>'


def mjcf(top="", world="", joint="", hand="", height=1):
    """A level arm of two 0.5 m links, with more MJCF at the top level, in the world, in j2 and on the last link."""
    return f"""<mujoco><compiler angle="radian"/><custom><numeric name="velocity_limit" data="5"/></custom>{top}
    <worldbody>{world}<body name="l1" pos="0 0 {height}"><joint name="j1" range="-3 3" actuatorfrcrange="-100 100"/>
      <geom name="g1" type="capsule" fromto="0 0 0 .45 0 0" size=".02" mass="1"/>
      <body name="l2" pos=".5 0 0"><joint name="j2" range="-3 3" actuatorfrcrange="-100 100" {joint}/>
        <geom name="g2" type="capsule" fromto="0 0 0 .5 0 0" size=".02" mass="1"/><site name="flange" pos=".5 0 0"/>
        {hand}</body></body></worldbody></mujoco>"""


def urdf(limit=LIMIT, more="", kind="revolute", root="base"):
    """The same arm, with another limit or kind for j2, and more links and joints."""
    return f"""<robot name="r"><link name="{root}"/><link name="tool0"/>
    <link name="l1">{INERTIAL}<collision>{BAR}</collision></link>
    <link name="l2">{INERTIAL}<collision>{BAR}</collision></link>
    <joint name="j1" type="revolute"><parent link="{root}"/><child link="l1"/><origin xyz="0 0 1"/><axis xyz="0 0 1"/>
      {LIMIT}</joint>
    <joint name="j2" type="{kind}"><parent link="l1"/><child link="l2"/><origin xyz=".5 0 0"/><axis xyz="0 0 1"/>
      {limit}</joint>{fixed("l2", "tool0", ".5 0 0")}{more}</robot>"""


def fixed(parent, child, xyz="0 0 0"):
    return f"""<joint name="to_{child}" type="fixed"><parent link="{parent}"/><child link="{child}"/>
    <origin xyz="{xyz}"/></joint>"""


def cell(geoms):
    return f"<mujoco><worldbody>{geoms}</worldbody></mujoco>"


@pytest.fixture
def judge(tmp_path):
    """Check a swing of j1, or the given columns, on a robot given as text."""

    def call(robot, columns=None, settings=None, **options):
        (tmp_path / "arm.xml").write_text(robot)
        columns = {"j1": SWING, "j2": 0} | (columns or {})
        storage.write_csv(tmp_path / "j.csv", {"t": T, **{name: values + 0 * T for name, values in columns.items()}})
        settings = {"limits.acceleration": 100} | (settings or {})
        return pliant.check(tmp_path / "j.csv", robot=tmp_path / "arm.xml", settings=settings, **options)

    return call


@pytest.fixture
def limits(tmp_path):
    """j2's lower, upper, velocity, acceleration and torque limit."""

    def call(robot):
        (tmp_path / "arm.xml").write_text(robot)
        return [values[1] for values in vars(load_robot(tmp_path / "arm.xml").limits).values()]

    return call


def hits(verdict):
    return {violation.shapes[1] for violation in verdict.violations if violation.kind == "collision"}


NAN, INF = np.nan, np.inf
CONTROL = """<ros2_control name="c" type="system"><joint name="j2"><command_interface name="position">
<param name="min">-2</param><param name="max">1</param></command_interface><command_interface name="velocity">
<param name="min">-0.5</param><param name="max">0.5</param></command_interface></joint></ros2_control>"""


@pytest.mark.parametrize(
    ("robot", "expected"),
    [
        (urdf('<limit lower="-1" effort="9" velocity="2"/>'), [-1, 0, 2, NAN, 9]),
        (urdf('<limit effort="9" velocity="2"/>'), [NAN, NAN, 2, NAN, 9]),
        (urdf(""), [NAN] * 5),
        (urdf(LIMIT, kind="continuous"), [-INF, INF, 5, NAN, 100]),
        (urdf(LIMIT + '<safety_controller soft_lower_limit="-2" soft_upper_limit="4"/>'), [-2, 3, 5, NAN, 100]),
        (urdf(LIMIT.replace("/>", ' acceleration="7" deceleration="6"/>')), [-3, 3, 5, 6, 100]),
        (urdf(more=CONTROL), [-2, 1, 0.5, NAN, 100]),
        (
            mjcf('<actuator><position joint="j2" gear="2" ctrlrange="-1 4" forcerange="-9 8"/></actuator>'),
            [-0.5, 2, 5, NAN, 16],
        ),
        (mjcf('<actuator><velocity joint="j2" ctrlrange="-2 2"/></actuator>'), [-3, 3, 2, NAN, 100]),
        (mjcf('<actuator><intvelocity joint="j2" ctrlrange="-2 2" actrange="-1 1"/></actuator>'), [-1, 1, 2, NAN, 100]),
        (
            mjcf('<actuator><pid joint="j2" posrange="-1 2" velrange="-4 4" slewmax="3"/></actuator>'),
            [-1, 2, 3, NAN, 100],
        ),
        (
            mjcf(
                '<actuator><general joint="j2" gainprm="9" biastype="affine" biasprm="0 -9 -1" ctrlrange="-1 2"/>'
                "</actuator>"
            ),
            [-1, 2, 5, NAN, 100],
        ),
        (
            mjcf('<actuator><general jointinparent="j2" dyntype="filter" gainprm="3" ctrlrange="-2 2"/></actuator>'),
            [-3, 3, 5, NAN, 6],
        ),
        (
            mjcf("""<option actuatorgroupdisable="1"/><actuator><motor joint="j2" ctrlrange="-2 2"/>
            <motor joint="j2" group="1" ctrlrange="-50 50"/></actuator>"""),
            [-3, 3, 5, NAN, 2],
        ),
    ],
)
def test_every_way_to_state_a_limit_is_read(limits, robot, expected):
    np.testing.assert_allclose(limits(robot), expected)


@pytest.mark.parametrize(
    "robot",
    [
        mjcf('<actuator><motor joint="j2" gear="10" armature=".02" damping=".01 .02 .03"/></actuator>'),
        mjcf(joint='armature="1" damping="1 2 3" stiffness="4 5 6" springref=".3" ref=".1"'),
        mjcf(joint='springdamper=".2 1"'),
        mjcf(
            '<compiler inertiafromgeom="true" boundinertia=".3"/>',
            hand='<inertial pos="0 0 0" mass="9" diaginertia="1 1 1"/>',
        ),
        mjcf(
            '<compiler inertiagrouprange="0 0" discardvisual="true"/>',
            hand='<geom size=".01" pos=".5 0 0" mass="30" group="1"/>',
        ),
    ],
)
def test_torque_equals_mujocos_inverse_dynamics_of_the_file_itself(judge, robot):
    model = mujoco.MjModel.from_xml_string(robot)
    data, torques = mujoco.MjData(model), []
    swing = np.polynomial.Polynomial([-0.5, 0, 0, 10 / 8, -15 / 16, 6 / 32])
    for data.qpos[1], data.qvel[1], data.qacc[1] in zip(swing(T), swing.deriv()(T), swing.deriv(2)(T), strict=True):
        mujoco.mj_inverse(model, data)
        torques.append(data.qfrc_inverse[1])
    margin = judge(robot, {"j1": 0, "j2": SWING}).margins["torque"]["j2"]
    assert 100 * (1 - margin) == pytest.approx(np.abs(torques).max(), rel=3e-3)


def test_a_collision_only_link_weighs_nothing(judge):
    shell = f'<link name="shell"><collision>{BAR.replace(".04", ".3")}</collision></link>{fixed("l2", "shell")}'
    with_shell = judge(urdf(more=shell))
    assert with_shell.ok and with_shell.margins["torque"] == pytest.approx(judge(urdf()).margins["torque"])


FOLLOWER = '<body name="rod" pos="0 0 .1"><joint name="k"/><geom size=".01"/></body>'
CAMERA = '<link name="camera"><visual><geometry><mesh filename="camera.dae"/></geometry></visual></link>'
TENDON = '<tendon><fixed name="t" {}><joint joint="j1" coef="1"/><joint joint="j2" coef="1"/></fixed></tendon>'


@pytest.mark.parametrize(
    ("robot", "unchecked", "word"),
    [
        (mjcf(TENDON.format('stiffness="5"')), ["torque"], "tendon t"),
        (mjcf(TENDON.format("") + '<actuator><motor name="m" tendon="t"/></actuator>'), ["torque"], "actuator m"),
        (mjcf('<actuator><dcmotor joint="j2" resistance="1" motorconst="1"/></actuator>'), ["torque"], "dcmotor"),
        (mjcf('<option density="1000"/>'), ["torque"], "drag"),
        (
            mjcf('<equality><joint joint1="k" joint2="j2"/></equality>', hand=FOLLOWER),
            ["torque", "collision"],
            "k follows",
        ),
        (urdf(more=CAMERA + fixed("l2", "camera")), ["collision"], "camera"),
        (urdf(more=f'<link name="hand">{INERTIAL}</link>{fixed("tool0", "hand")}'), ["collision"], "hand"),
        (urdf(LIMIT.replace("/>", ' jerk="50"/>')), ["jerk"], "jerk"),
    ],
)
def test_what_cannot_be_honoured_is_unchecked_by_name_until_it_is_waived(judge, robot, unchecked, word):
    verdict = judge(robot)
    assert (verdict.ok, verdict.unchecked, verdict.violations) == (False, unchecked, []) and word in str(verdict)
    waived = judge(robot, settings={"check.waive": unchecked})
    assert waived.ok and "waived" in str(waived).splitlines()[0]


@pytest.mark.parametrize(
    ("robot", "message"),
    [
        (mjcf('<option gravity="0 -9.81 0"/>'), "gravity"),
        (mjcf('<equality><connect name="c" body1="l2" anchor="0 0 0"/></equality>'), "constraint c"),
        (mjcf().replace('pos=".5 0 0"', 'pos="500 0 0"'), "millimetres"),
        (mjcf(hand='<frame scale="2"><geom size=".01"/></frame>'), "scales a <frame>"),
        (urdf(LIMIT.replace('"3"', '"${pi}"')), "xacro"),
        (urdf(LIMIT.replace('"3"', '"-4"')), "j2 no room"),
        (urdf(kind="planar"), "j2 is neither"),
        (urdf(LIMIT + '<mimic joint="j1"/>'), "j2 is coupled"),
        (urdf().replace('<box size=".5 .04 .04"/>', '<cone radius="1"/>'), "<cone>"),
        (urdf(more='<link name="loose"/>'), "one tree"),
    ],
)
def test_what_cannot_be_modelled_is_refused_by_name(judge, robot, message):
    with pytest.raises(InputError, match=message):
        judge(robot)


def test_a_mesh_is_never_taken_from_another_package(tmp_path):
    (tmp_path / "arm_description/meshes").mkdir(parents=True)
    (tmp_path / "arm_description/meshes/a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\n")
    mesh = '<mesh filename="package://hand_description/meshes/a.obj"/>'
    (tmp_path / "arm_description/r.urdf").write_text(urdf().replace('<box size=".5 .04 .04"/>', mesh))
    with pytest.raises(InputError, match="not found"):
        load_robot(tmp_path / "arm_description/r.urdf")


def test_meshes_of_one_file_name_stay_apart_in_a_stored_plan(tmp_path):
    robot = urdf()
    for folder, length in (("a", 0.1), ("b", 0.4)):
        (tmp_path / folder).mkdir()
        corners = f"v 0 0 0\nv {length} 0 0\nv 0 .02 0\nv 0 0 .02\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
        (tmp_path / folder / "link.obj").write_text(corners)
        robot = robot.replace('<box size=".5 .04 .04"/>', f'<mesh filename="{folder}/link.obj"/>', 1)
    (tmp_path / "r.urdf").write_text(robot)
    world = assemble(load_robot(tmp_path / "r.urdf"))
    stored = load_world(tmp_path / "m.mjz", save_world(world, tmp_path / "m.mjz"))
    np.testing.assert_allclose(stored.model.geom_rbound, world.model.geom_rbound, rtol=1e-4)
    assert stored.model.geom("robot/l2.geom1").rbound > 2 * stored.model.geom("robot/l1.geom1").rbound


TABLE = '<geom name="table" type="box" pos="0 2 .4" size=".5 .5 .4"/>'
DRAWN = 'contype="0" conaffinity="0"'


def test_a_drawn_shape_is_for_looks_only_where_a_solid_one_stands_in_for_it(judge):
    drawn_post = POST.replace("/>", f" {DRAWN}/>")
    assert hits(judge(mjcf(), scene=cell(f"<body>{TABLE}{drawn_post}</body>"))) == {"cell/post"}
    cloth = TABLE.replace('"table"', '"cloth"').replace("/>", f" {DRAWN}/>")
    assert judge(mjcf(), scene=cell(TABLE + cloth)).read["shapes_by_part"]["cell"] == 2, "the table and the floor"

    far_post = cell(POST.replace(".9 0 1", "1.15 0 1"))
    assert judge(mjcf(), scene=far_post).ok
    gripper = f'<geom type="box" pos=".6 0 0" size=".1 .02 .02" {DRAWN}/>'
    assert hits(judge(mjcf(hand=gripper), scene=far_post)) == {"cell/post"}
    drawn_link = f'<link name="hand"><visual>{BAR}</visual></link>{fixed("tool0", "hand")}'
    assert hits(judge(urdf(more=drawn_link), scene=far_post)) == {"cell/post"}


def test_a_flat_drawn_mesh_is_solid_too(judge):
    sheet = """<mujoco><asset><mesh name="m" vertex=".8 0 0  1 0 0  1 0 2  .8 0 2" face="0 1 2  0 2 3" inertia="shell"/>
    </asset><worldbody><geom name="sheet" type="mesh" mesh="m" contype="0" conaffinity="0"/></worldbody></mujoco>"""
    assert hits(judge(mjcf(), scene=sheet)) == {"cell/sheet.box"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scene": cell('<site size="1"/>')}, "no shape"),
        ({"scene": cell('<geom type="box" pos="90 0 100" size="2 2 50"/>')}, "millimetres"),
        ({"scene": cell(TABLE + '<geom type="box" pos="900 0 1000" size="2 2 50"/>')}, "millimetres"),
        ({"tool": cell('<site name="tip" pos="0 0 .1"/>')}, "no shape"),
        ({"tool": cell('<geom size="3" pos="0 0 50"/><site name="tip" pos="0 0 100"/>')}, "millimetres"),
        ({"tool": "0,0,0.1", "settings": {"tool.com": [0, 0, 0.1]}}, "tool.mass"),
    ],
)
def test_a_cell_or_tool_that_would_add_nothing_is_refused(judge, options, message):
    with pytest.raises(InputError, match=message):
        judge(mjcf(), **options)


URDF_POST = '<link name="post"><collision><geometry><cylinder radius=".02" length="1"/></geometry></collision></link>'


@pytest.mark.parametrize(
    "robot", [mjcf(world=POST), urdf(root="world", more=URDF_POST + fixed("world", "post", ".9 0 1"))]
)
def test_an_obstacle_in_the_robots_file_stays_put_when_the_base_is_placed(judge, robot):
    assert not judge(robot).ok and judge(robot, base="-0.2,0,0").ok
    assert not judge(robot, base="1.2,0,0,0,0,0,1").ok, "the first link, coming from the other side, hits it too"


def test_a_pedestal_in_the_worldbody_is_the_base_and_moves_with_it(judge):
    robot = mjcf(world='<geom name="pedestal" type="cylinder" fromto="0 0 0 0 0 .99" size=".1"/>')
    assert judge(robot).ok and judge(robot, base="-0.9,0,0").ok
    assert judge(robot, base="0,2,0", scene=cell(TABLE)).violations[0].shapes == ("robot/pedestal", "cell/table")


def test_links_that_lie_in_the_floor_are_still_kept_from_other_planes(judge):
    assert judge(mjcf(height=0)).ok
    wall = cell('<geom name="wall" type="plane" pos=".9 0 0" zaxis="-1 0 0" size="1 1 1"/>')
    assert hits(judge(mjcf(height=0), scene=wall)) == {"cell/wall"}
    assert hits(judge(mjcf(height=0), base="0,0,-0.1")) == {"cell/floor"}


FOLDED = np.array([0, 1.9, 0, -2.05, 0, 2.05, 0])


@pytest.mark.parametrize(
    "settings",
    [{}, {"check.clearance": 0.5}, {"limits.lower": FOLDED - 0.01, "limits.upper": FOLDED + 0.01}],
    ids=["plain", "a wide clearance", "narrow ranges"],
)
def test_no_setting_makes_a_self_collision_look_like_design(tmp_path, settings):
    storage.write_csv(tmp_path / "j.csv", {"t": T[:1], **{f"q{n}": FOLDED[n - 1 : n] for n in range(1, 8)}})
    found = pliant.check(tmp_path / "j.csv", base="0,0,2", tool="0,0,0.35", settings=settings).violations
    assert found and found[0].shapes[1].startswith(("robot/", "tool/"))


def test_a_pair_is_checked_between_neighbours_too(judge):
    folding = {"j1": 0, "j2": 2.9 * (SWING + 0.5)}
    assert judge(mjcf(), folding).ok
    assert not judge(mjcf('<contact><pair geom1="g1" geom2="g2"/></contact>'), folding).ok


FINGERS = """<frame pos=".5 0 0" euler="0 0 1.5707963">
<body><joint name="left" type="slide" axis="0 -1 0" range="0 .2"/><geom size=".01" pos="0 0 -.8" /></body>
<body><joint name="right" type="slide" axis="0 -1 0" range="0 .2"/><geom size=".01"/></body></frame>"""
GRIPPER = mjcf('<equality><joint joint1="right" joint2="left" polycoef="0 2 0 0 0"/></equality>', hand=FINGERS)
NEAR_POST = cell(POST.replace(".9 0 1", "1.12 0 1"))


@pytest.mark.parametrize(("name", "clear", "touching"), [("left", 0.04, 0.045), ("right", 0.08, 0.09)])
def test_a_finger_and_its_mimic_go_where_a_setting_or_a_column_puts_them(judge, name, clear, touching):
    for position, ok in ((clear, True), (touching, False)):
        assert judge(GRIPPER, settings={f"robot.fingers.{name}": position}, scene=NEAR_POST).ok == ok
        assert judge(GRIPPER, {name: position}, scene=NEAR_POST).ok == ok


def test_a_finger_counts_where_it_is_at_each_moment_and_keeps_its_range(judge):
    assert judge(GRIPPER, {"right": 0.2 * np.abs(2 * SWING)}, scene=NEAR_POST).ok, "it is shut as it passes the post"
    assert [(v.kind, v.joint) for v in judge(GRIPPER, {"right": 0.21}).violations] == [("position", "right")]
    with pytest.raises(InputError, match="outside 0 to"):
        judge(GRIPPER, settings={"robot.fingers.left": 40})
    with pytest.raises(InputError, match="Did you mean left"):
        judge(GRIPPER, settings={"robot.fingers.lefty": 0})


def test_a_tools_finger_can_be_set(judge):
    tool = cell(
        '<body><joint name="jaw" type="slide" axis="1 0 0" range="0 .2"/><geom size=".01"/></body><site name="tip"/>'
    )
    assert judge(mjcf(), tool=tool, scene=NEAR_POST).ok
    assert hits(judge(mjcf(), tool=tool, scene=NEAR_POST, settings={"robot.fingers.jaw": 0.1})) == {"cell/post"}
    assert hits(judge(mjcf(), {"jaw": 0.1}, tool=tool, scene=NEAR_POST)) == {"cell/post"}


@pytest.mark.parametrize(
    ("key", "wider", "narrower"),
    [("upper", 3.1, 2), ("lower", -120, -2), ("velocity", 6, 4), ("torque", [100, 101], 90)],
)
def test_a_setting_narrows_a_limit_and_never_widens_it(judge, key, wider, narrower):
    assert judge(urdf(), settings={f"limits.{key}": narrower}).ok
    with pytest.raises(InputError, match="never widen"):
        judge(urdf(), settings={f"limits.{key}": wider})


def test_a_limit_that_was_rounded_up_is_the_models_own(judge):
    verdict = judge(urdf(), {"j2": 3.0005}, {"limits.upper": 3.001})
    assert [(violation.kind, violation.limit) for violation in verdict.violations] == [("position", 3)]


def test_a_waiver_sets_one_check_aside_and_shows_what_it_found(judge):
    too_far_and_heavy = {"robot": urdf(), "columns": {"j2": 3.1, "fx": 0, "fy": 9000, "fz": 0}}
    verdict = judge(**too_far_and_heavy, settings={"check.waive": ["torque"]})
    assert [violation.kind for violation in verdict.violations] == ["position"] and "waived: torque of j" in str(
        verdict
    )
    with pytest.raises(InputError, match="Choose from"):
        judge(urdf(), settings={"check.waive": ["edited"]})


@pytest.mark.parametrize("hinge", [(0.8, 0.8), (0.8, 1.2), (1.1, 0.6)])
def test_the_doors_panel_runs_from_its_hinge_to_its_handle(hinge):
    world = assemble(load_robot("two-link"), scene=Door.scene).configured(Door(hinge=hinge).configure)
    panel = world.posed().geom("scene/panel")
    reach = panel.xmat[1::3] * world.model.geom("scene/panel").size[1]
    np.testing.assert_allclose([(panel.xpos + reach)[:2], (panel.xpos - reach)[:2]], [hinge, (0.8, 0.4)], atol=1e-9)


def test_nan_in_a_setting_is_a_word_where_a_word_is_taken(cli):
    assert cli("stability", 1000, "--set", "servo.delay=nan")[0] == 2
    assert "No client" in cli("emulate", "--port", 0, "--set", "emulator.fault=nan", "--set", "emulator.wait=0.1")[1]


BASE = '<geom name="base" type="cylinder" fromto="0 0 .8 0 0 .99" size=".1"/>'


def on_a_base(beside="", around=("", "")):
    """The MJCF arm on a base body, which may hold more, and lie inside other elements."""
    robot = mjcf(world=f'{around[0]}<body name="base">{BASE}{beside}')
    return robot.replace("</worldbody>", f"</body>{around[1]}</worldbody>")


@pytest.mark.parametrize(
    "robot",
    [
        on_a_base(around=(f'<body name="table"><geom type="box" pos="0 0 .7" size="1 1 .1"/>{POST}', "</body>")),
        on_a_base(beside=f"<body>{POST}</body>"),
    ],
    ids=["on the table that carries the base", "hanging from the base"],
)
def test_furniture_stays_put_however_it_is_attached(judge, robot):
    assert "cell/robot/post" in hits(judge(robot, base="1.5,0,0,0,0,0,1"))
    assert judge(robot, {"j1": 2 + SWING}, base="-0.2,0,0").ok


def test_the_table_under_a_base_does_not_go_with_it(judge):
    robot = on_a_base(around=(f'<body name="table"><geom type="box" pos="0 0 .7" size="1 1 .1"/>{POST}', "</body>"))
    assert judge(robot, base="-0.2,0,0").ok


@pytest.mark.parametrize("mast", [POST, f"<body>{POST}</body>"], ids=["on the base's link", "on a link of its own"])
def test_what_hangs_from_the_base_may_go_with_it(judge, mast):
    on_a_spacer = on_a_base(
        around=(f'<body name="foot"><geom type="box" pos="0 0 .7" size=".1 .1 .1"/>{mast}', "</body>")
    )
    for robot in (on_a_base(beside=mast), on_a_spacer):
        assert [violation.shapes[0] for violation in judge(robot, base="-5,0,0").violations] == ["robot/post"]


def test_the_first_link_can_hit_a_bracket_beside_its_base(judge):
    bracket = '<body><geom name="bracket" type="box" pos=".14 0 1" size=".01 .01 .1"/></body>'
    assert judge(on_a_base(bracket), {"j1": 2 + SWING}).ok
    assert not judge(on_a_base(bracket)).ok


@pytest.mark.parametrize("shape_at", [0, 0.4])
def test_nothing_passes_through_a_gap_in_the_tool(judge, shape_at):
    tool = cell(f'<geom size=".02" pos="{shape_at} 0 0"/><site name="tip" pos=".4 0 0"/>')
    assert judge(mjcf(), tool=tool, scene=cell(POST.replace(".9 0 1", "1.5 0 1"))).ok
    assert hits(judge(mjcf(), tool=tool, scene=cell(POST.replace(".9 0 1", "1.2 0 1")))) == {"cell/post"}


def test_a_urdf_visual_that_reaches_past_its_links_collision_is_solid(judge):
    longer = f"<visual>{BAR.replace('.5 .04', '1 .04')}</visual>"
    robot = urdf().replace('<link name="l2">', f'<link name="l2">{longer}')
    assert hits(judge(robot, scene=cell(POST.replace(".9 0 1", "1.2 0 1")))) == {"cell/post"}


def test_a_heavy_part_of_the_cell_without_a_shape_is_unchecked(judge):
    cabinet = '<body name="cabinet" pos=".9 0 1"><inertial pos="0 0 0" mass="50" diaginertia="1 1 1"/></body>'
    verdict = judge(mjcf(), scene=cell(TABLE + cabinet))
    assert verdict.unchecked == ["collision"] and "cabinet" in str(verdict)


def test_the_floor_goes_on_beside_a_mat_that_is_named_floor(judge):
    mat = cell('<geom name="floor" type="box" pos="3 0 .01" size=".2 .2 .01"/>')
    assert judge(mjcf(), scene=mat).ok and not judge(mjcf(), scene=mat, base="0,0,-1.1").ok


@pytest.mark.parametrize(("right", "wrong"), [("collision>", "colision>"), ("xyz=", "xzy="), ("upper=", "uper=")])
def test_misspelt_urdf_is_refused(judge, right, wrong):
    with pytest.raises(InputError, match=wrong[:-1]):
        judge(urdf().replace(right, wrong))


def test_a_mimic_keeps_its_own_range(judge):
    assert [(each.kind, each.joint) for each in judge(GRIPPER, {"left": 0.15}).violations] == [("position", "right")]
    with pytest.raises(InputError, match="right"):
        judge(GRIPPER, settings={"robot.fingers.left": 0.15})
