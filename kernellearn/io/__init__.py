"""Bytes in, cells out. Nothing here knows any types or statistics."""
