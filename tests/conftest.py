import ctypes
import os
import sys
import tempfile

# Set before Blender loads, so that the tests never touch the developer's own preferences.
_resources = tempfile.TemporaryDirectory(prefix="quat-tools-tests-")
os.environ["BLENDER_USER_RESOURCES"] = _resources.name

import bpy  # noqa: E402
import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

pytest.register_assert_rewrite("tests.support")

import quat_tools  # noqa: E402
from tests.support.scenes import fingerprint  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
_SESSION = pytest.StashKey()


@pytest.fixture(scope="session", autouse=True)
def add_on():
    quat_tools.register()
    yield
    quat_tools.unregister()


@pytest.fixture(autouse=True)
def empty_file(request):
    if request.path.parent.name != "core":
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


@pytest.fixture
def said(capfd):
    """Call an operator as a button does, and give back the text that it showed."""

    def call(name, **options):
        capfd.readouterr()
        result = getattr(bpy.ops.quat_tools, name)("EXEC_DEFAULT", True, **options)
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)
        printed = "".join(capfd.readouterr())
        assert result == {"FINISHED"}
        assert "Traceback" not in printed
        return printed

    return call


@pytest.fixture
def run(said):
    """Call a repair's operator as a button does, and give back the `Report` that it made."""

    def call(name, **options):
        operator = getattr(bpy.types, f"QUAT_TOOLS_OT_{name}")
        real, reports, before = operator.run, [], fingerprint()

        def observed(*arguments):
            reports.append(real(*arguments))
            return reports[-1]

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(operator, "run", observed)
            said(name, **options)
        (report,) = reports
        # Tests rely on this field, so it is never taken on trust.
        assert report.changed == (fingerprint() != before), report
        return report

    return call


def pytest_sessionfinish(session):
    session.config.stash[_SESSION] = session


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    """Blender's wheels can crash or hang at exit unless `bpy` is freed, and pytest keeps it alive.

    That an ordinary script ends well is tested in a process of its own.
    """
    if _SESSION in config.stash:
        _resources.cleanup()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(int(config.stash[_SESSION].exitstatus))
