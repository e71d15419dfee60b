"""Find the rotation tracks of the open file, and what uses them."""
