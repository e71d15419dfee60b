import bpy

import quat_tools
from quat_tools.ui import refresh


def traces():
    handlers = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    callbacks = [f for h in handlers if isinstance(h, list) for f in h]
    callbacks += (
        bpy.types.GRAPH_MT_key._dyn_ui_initialize() + bpy.types.VIEW3D_MT_pose._dyn_ui_initialize()
    )
    return (
        [name for name in dir(bpy.types) if name.startswith("QUAT_TOOLS")]
        + [f for f in callbacks if f.__module__.startswith("quat_tools")]
        + [name for name in dir(bpy.types.WindowManager) if name == "quat_tools"]
        + [refresh.tick] * bpy.app.timers.is_registered(refresh.tick)
    )


def test_disabling_leaves_nothing_behind():
    refresh.findings(bpy.context)
    for _ in range(2):
        assert traces()
        quat_tools.unregister()
        left = traces()
        quat_tools.register()
        assert left == []
