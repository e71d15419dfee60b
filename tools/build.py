"""Build and validate the extension with Blender's own builder, which the `bpy` wheel ships.

Usage: python tools/build.py [OUTPUT.zip]
"""

import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    output = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist" / "quat_tools.zip"
    output.parent.mkdir(parents=True, exist_ok=True)
    files = distribution("bpy").files or []
    builder = next(str(file.locate()) for file in files if file.name == "blender_ext.py")
    for arguments in (
        ["build", "--source-dir", str(ROOT), "--output-filepath", str(output)],
        ["validate", str(output)],
    ):
        subprocess.run([sys.executable, builder, *arguments], check=True)


if __name__ == "__main__":
    main()
