"""What can be told about a .blend file without Blender. This module does not import `bpy`."""

from pathlib import Path

PLAIN_HEADER = b"BLENDER"
COMPRESSED_HEADERS = (b"\x28\xb5\x2f\xfd", b"\x1f\x8b")  # Zstandard and gzip
IMPORTED_SUFFIXES = (".bvh", ".fbx", ".glb", ".gltf")


def is_imported(path: Path) -> bool:
    return path.suffix.lower() in IMPORTED_SUFFIXES


def header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(PLAIN_HEADER))


def is_blend_file(path: Path) -> bool:
    """A compressed file starts like any archive, so there the name has to agree."""
    if not path.is_file():
        return False
    start, suffix = header(path), path.suffix.lower()
    named_so = not suffix or suffix.startswith(".blend")
    return start == PLAIN_HEADER or (named_so and start.startswith(COMPRESSED_HEADERS))


def cache_folder(path: Path) -> Path:
    """Where Blender looks for the file's point caches. No setting in the file can change it."""
    return path.with_name(f"blendcache_{path.stem}")


def point_caches(path: Path) -> list[Path]:
    """The frames of cloth, particles and other simulations that the file keeps on disk."""
    return sorted(cache_folder(path).glob("*.bphys"))
