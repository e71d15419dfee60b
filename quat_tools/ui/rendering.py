"""Tell a render from the user's own work. The add-on itself starts no thread."""

from threading import current_thread, main_thread


def is_render_thread() -> bool:
    """Blender runs handlers on it, where timers and the file must not be touched."""
    return current_thread() is not main_thread()
