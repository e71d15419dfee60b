import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mathutils import Euler, Quaternion, Vector
from numpy.testing import assert_allclose
from scipy.spatial.transform import Slerp

from quat_tools import core
from tests.support.rotations import X, Y, Z, degrees_apart, rotation, turn

numbers = st.floats(-1, 1).map(lambda value: round(value, 9))
quaternions = st.tuples(*[numbers] * 4).map(np.array).filter(lambda q: np.linalg.norm(q) > 0.1)
vectors = st.tuples(*[numbers] * 3).map(np.array).filter(lambda v: np.linalg.norm(v) > 0.1)
eulers = st.tuples(*[st.floats(-10, 10)] * 3).map(np.array)
orders = st.sampled_from(core.EULER_ORDERS)


def assert_same(a, b, degrees=1e-6):
    assert np.max(degrees_apart(a, b)) < degrees


def test_known_values():
    assert_allclose(core.rotate_vector(turn(90, Y), X), (0, 0, -1), atol=1e-12)
    assert_allclose(core.to_euler(core.from_euler((0, 0, 4))), (0, 0, 4 - 2 * np.pi), atol=1e-12)
    t = np.linspace(0, 1, 101)
    by_slerp = core.slerp(turn(170), turn(-170), t)
    by_euler = core.from_euler(np.outer(np.radians(170 - 340 * t), Z))
    assert degrees_apart(by_slerp[:-1], by_slerp[1:]).sum() == pytest.approx(20)
    assert degrees_apart(by_euler[:-1], by_euler[1:]).sum() == pytest.approx(340)
    assert_allclose(core.mean([turn(50), -turn(50)]), turn(50), atol=1e-12)


@given(quaternions, quaternions, vectors)
def test_algebra_agrees_with_scipy_and_mathutils(a, b, v):
    assert_same(core.multiply(a, b), rotation(a) * rotation(b))
    assert_allclose(core.multiply(a, b), Quaternion(a) @ Quaternion(b), atol=1e-5)
    assert_allclose(core.multiply(a, core.inverse(a)), (1, 0, 0, 0), atol=1e-12)
    assert_same(core.conjugate(a), rotation(a).inv())
    assert_allclose(core.rotate_vector(a, v), rotation(a).apply(v), atol=1e-12)
    assert np.degrees(core.angle_between(a, b)) == pytest.approx(degrees_apart(a, b), abs=1e-6)
    assert_allclose(core.to_xyzw(core.normalize(a)), rotation(a).as_quat(), atol=1e-12)
    assert_allclose(core.from_xyzw(core.to_xyzw(a)), a)


@given(quaternions)
def test_axis_angle_and_matrix_round_trips(q):
    assert_allclose(core.from_axis_angle(*core.to_axis_angle(q)), core.normalize(q), atol=1e-9)
    assert_same(core.from_rotation_vector(rotation(q).as_rotvec()), q)
    assert np.linalg.norm(core.to_rotation_vector(q)) == pytest.approx(rotation(q).magnitude())
    assert_allclose(core.to_matrix(q), rotation(q).as_matrix(), atol=1e-12)
    assert_same(core.from_matrix(rotation(q).as_matrix() * (2, 0.5, 3)), q)


@given(eulers, orders)
def test_euler_agrees_with_mathutils(euler, order):
    q = core.from_euler(euler, order)
    assert_same(q, np.array(Euler(euler, order).to_quaternion()), 1e-3)
    assert_same(core.from_euler(core.to_euler(q, order), order), q)
    assert_allclose(core.to_euler(q, order, near=euler), euler, atol=1e-5)


@pytest.mark.parametrize("order", core.EULER_ORDERS)
@pytest.mark.parametrize("middle", [90, -90])
def test_gimbal_lock_keeps_the_pose_and_the_nearest_spelling(order, middle):
    euler = np.radians([30.0, 40, 50])
    euler["XYZ".index(order[1])] = np.radians(middle)
    q = core.from_euler(euler, order)
    assert_same(core.from_euler(core.to_euler(q, order), order), q)
    assert_allclose(core.to_euler(q, order, near=euler), euler, atol=1e-7)


@given(quaternions, quaternions, st.floats(0, 1))
def test_slerp_agrees_with_scipy(a, b, t):
    if degrees_apart(a, b) < 179.99:
        assert_same(core.slerp(a, b, t), Slerp([0, 1], rotation([a, b]))(t))
    assert_same(core.nlerp(a, b, 0.5), core.slerp(a, b, 0.5))
    path = core.slerp(a, b, np.linspace(0, 1, 9), long_way=True)
    assert degrees_apart(path[:-1], path[1:]).sum() == pytest.approx(360 - degrees_apart(a, b))


def test_slerp_is_stable_for_tiny_angles_and_opposite_signs():
    assert_allclose(core.slerp(turn(0), turn(1e-9), 0.5), turn(5e-10), rtol=1e-9)
    assert_allclose(core.slerp(turn(40), -turn(40), 0.5), turn(40), atol=1e-12)


@given(quaternions, vectors)
def test_swing_and_twist(q, axis):
    swing, twist = core.swing_twist(q, axis)
    assert_same(core.multiply(swing, twist), q)
    assert_allclose(np.cross(twist[1:], axis), 0, atol=1e-9)
    assert swing[1:] @ axis == pytest.approx(0, abs=1e-9)


@given(vectors, vectors)
def test_rotation_between_and_look_at(a, b):
    a, b = a / np.linalg.norm(a), b / np.linalg.norm(b)
    for end in (b, a, -a):
        assert_allclose(rotation(core.rotation_between(a, end)).apply(a), end, atol=1e-7)
        assert_allclose(rotation(core.look_at(a, end)).apply((0, 0, -1)), a, atol=1e-7)
    if abs(a[2]) < 0.99:
        assert_same(core.look_at(a), np.array(Vector(a).to_track_quat("-Z", "Y")), 0.05)


def test_rotate_towards_and_follow():
    assert_same(core.rotate_towards(turn(0), turn(90), np.radians(30)), turn(30))
    assert_same(core.rotate_towards(turn(0), turn(90), 10), turn(90))
    assert_same(core.rotate_towards(turn(5), turn(5), 1), turn(5))
    for rate in (1, 24, 60):
        q = turn(0)
        for _ in range(rate):
            q = core.follow(q, turn(80), half_life=0.5, elapsed=1 / rate)
        assert_same(q, turn(60))


def test_align_signs_steps_over_bad_keys():
    track = [turn(0), -turn(10), np.zeros(4), np.full(4, np.nan), -turn(20), turn(30)]
    expected = [turn(0), turn(10), np.zeros(4), np.full(4, np.nan), turn(20), turn(30)]
    assert_allclose(core.align_signs([track, track]), [expected, expected])


def test_weighted_mean_agrees_with_scipy():
    random = np.random.default_rng(1)
    q, weights = random.normal(size=(9, 4)), random.random(9)
    assert_same(core.mean(q, weights), rotation(q).mean(weights))


def test_functions_broadcast():
    a, b = np.random.default_rng(2).normal(size=(2, 5, 3, 4))
    assert_allclose(core.slerp(a, b[0], [0.1, 0.2, 0.3])[4, 2], core.slerp(a[4, 2], b[0, 2], 0.3))
    assert_allclose(
        core.from_matrix(core.to_matrix(a))[1, 2], core.from_matrix(core.to_matrix(a[1, 2]))
    )
    assert_allclose(core.look_at(a[..., :3])[3, 1], core.look_at(a[3, 1, :3]))
    assert_allclose(core.mean(a)[2], core.mean(a[2]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: core.normalize((1, 0, 0)), "expected 4"),
        (lambda: core.inverse((0, 0, 0, 0)), "no inverse"),
        (lambda: core.from_euler((0, 0, 0), "XYX"), "unknown Euler order"),
        (lambda: core.from_matrix(np.eye(2)), "3×3"),
        (lambda: core.look_at((0, 0, 0)), "must not be zero"),
        (lambda: core.mean([turn(0)], [0]), "weights"),
        (lambda: core.follow(turn(0), turn(1), 0, 1), "half_life"),
    ],
)
def test_bad_input_names_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
