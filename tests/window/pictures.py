"""Remake the pictures in docs/images from the real window: python -m tests.window.pictures"""

import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from tests.window.launch import ROOT, read_screenshot, run_scenario

IMAGES = ROOT / "docs" / "images"
SIZES = {
    "overview": (1280, 800),
    "game": (1280, 800),
    "clean_up": (1200, 720),
    "compare": (1200, 720),
    "gimbal": (1200, 640),
    "editors": (1280, 800),
    "pose_flip": (1200, 720),
    "rebuild": (1200, 720),
}
ANIMATIONS = ROOT.parent / "shared" / "animations"


def before_and_after(work):
    frames, font = [], ImageFont.load_default(22)
    for number in range(1, 26):
        frame = Image.new("RGB", (900, 400))
        for left, state in ((0, "before"), (452, "after")):
            shot = read_screenshot(work / f"{state}_{number:02}.xwd").crop((260, 80, 1020, 760))
            frame.paste(shot.resize((448, 400), Image.LANCZOS), (left, 0))
            ImageDraw.Draw(frame).text((left + 14, 10), f"{state.title()} Fix All", font=font)
        frames.append(frame)
    colors = frames[12].quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=colors, dither=Image.Dither.NONE) for frame in frames)
    durations = [500, *[70] * 23, 700]
    first.save(
        IMAGES / "before_after.gif", save_all=True, append_images=rest, duration=durations, loop=0
    )


def main(names):
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            script, argument = "picture_scenes.py", name
            if name == "clean_up":
                script, argument = "take_scenarios.py", "cmu_05_06.bvh"
            for file in ("cmu_05_06.bvh", "quaternius_knight.blend"):
                shutil.copy(ANIMATIONS / file, work)
            run_scenario(work, Path(__file__).with_name(script), argument, SIZES[name])
            read_screenshot(work / f"{name}.xwd").save(IMAGES / f"{name}.png", optimize=True)
            if name == "overview":
                before_and_after(work)


if __name__ == "__main__":
    main(sys.argv[1:] or SIZES)
