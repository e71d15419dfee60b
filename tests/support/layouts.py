"""Draw panels without a window, checking every call against Blender's own RNA."""

import time
from itertools import groupby
from types import SimpleNamespace

import bpy

from quat_tools.ui import panels, refresh

_LAYOUT = bpy.types.UILayout.bl_rna
_ICONS = _LAYOUT.functions["label"].parameters["icon"].enum_items.keys()


def _operator_type(idname):
    group, name = idname.split(".")
    return getattr(getattr(bpy.ops, group), name).get_rna_type()


def _check_value(prop, value):
    if prop.type == "ENUM":
        assert value in prop.enum_items
    else:
        assert isinstance(
            value, {"STRING": str, "BOOLEAN": bool, "INT": int}.get(prop.type, int | float)
        )


class Button:
    def __init__(self, idname, text):
        vars(self).update(idname=idname, text=text or _operator_type(idname).name, options={})

    def __setattr__(self, name, value):
        _check_value(_operator_type(self.idname).properties[name], value)
        self.options[name] = value

    def click(self):
        assert getattr(bpy.ops.quat_tools, self.idname.split(".")[1])(
            "EXEC_DEFAULT", True, **self.options
        ) == {"FINISHED"}


class RecordingLayout:
    def __init__(self):
        vars(self).update(texts=[], buttons=[])

    def __setattr__(self, name, value):
        _check_value(_LAYOUT.properties[name], value)

    def __getattr__(self, name):
        parameters = _LAYOUT.functions[name].parameters

        def call(*arguments, **options):
            for option, value in options.items():
                _check_value(parameters[option], value)
            assert options.get("icon", "NONE") in _ICONS
            if options.get("text"):
                self.texts.append(options["text"])
            if name == "prop":
                assert arguments[1] in arguments[0].bl_rna.properties
            elif name == "operator_menu_enum":
                assert _operator_type(arguments[0]).properties[arguments[1]].type == "ENUM"
            elif name == "operator":
                self.buttons.append(Button(arguments[0], options.get("text")))
                return self.buttons[-1]
            return self

        return call

    @property
    def text(self):
        return "\n".join(self.texts)

    @property
    def lines(self):
        """Those of the list of findings."""
        cells = (b for b in self.buttons if b.options.keys() == {"row", "number"})
        rows = groupby(cells, lambda cell: cell.options["number"])
        return [" ".join(cell.text for cell in row) for _, row in rows]

    def click(self, text):
        next(button for button in self.buttons if text in button.text).click()


class NoLayout:
    """For timing the add-on's own share of a redraw."""

    def __setattr__(self, name, value):
        pass

    def _same(self, *_, **__):
        return self

    row = column = split = box = label = prop = operator = operator_menu_enum = separator = (
        progress
    ) = _same


def draw(panel, layout):
    for method in ("draw_header", "draw"):
        if method in vars(panel):
            vars(panel)[method](SimpleNamespace(layout=layout), bpy.context)
    return layout


def settled(label, space="VIEW_3D"):
    """The panel once the refresh that its first redraw asked for has run. Timers need a window."""
    panel = next(p for p in panels.CLASSES if (p.bl_label, p.bl_space_type) == (label, space))
    bpy.context.view_layer.update()
    draw(panel, RecordingLayout())
    while bpy.app.timers.is_registered(refresh.tick) and (pause := refresh.tick()):
        time.sleep(pause)
    if bpy.app.timers.is_registered(refresh.tick):
        bpy.app.timers.unregister(refresh.tick)
    return draw(panel, RecordingLayout())
