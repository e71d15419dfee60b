"""Draw the example's overlay with no window, and count the pixels of each path's color."""

import os

import bpy
import gpu
import numpy as np
from mathutils import Matrix

import quat_tools
from quat_tools.ui import refresh
from quat_tools.ui.overlay import paint, viewport

gpu.init()
quat_tools.register()
bpy.ops.quat_tools.add_example()
bpy.context.window_manager.quat_tools.show_rings = True
refresh.compare_now(bpy.context)
screen = gpu.types.GPUOffScreen(400, 400)
with screen.bind():
    frame = gpu.state.active_framebuffer_get()
    frame.clear(color=(0, 0, 0, 1))
    gpu.matrix.load_identity()
    gpu.matrix.load_projection_matrix(Matrix.Diagonal((0.35, 0.35, 0.1, 1)))
    picture = viewport.compose(bpy.context, Matrix())
    viewport.paint_groups(picture)
    picture.legend().draw()
    pixels = np.array(frame.read_color(0, 0, 400, 400, 4, 0, "FLOAT").to_list())
for route, color in paint.palette((0, 0, 0)).routes.items():
    print(
        "pixels",
        route.name,
        (np.abs(pixels[..., :3] - color[:3]).max(axis=2) < 0.05).sum(),
        flush=True,
    )
os._exit(0)
