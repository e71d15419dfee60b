import bpy
import pytest

from tests.support.examples import edit_mode


def test_repairs_wait_for_edit_mode_to_end():
    edit_mode()
    with pytest.raises(RuntimeError, match="Object Mode or Pose Mode"):
        bpy.ops.quat_tools.fix_signs()
