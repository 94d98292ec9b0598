"""Kinds of slip that are only for testing: fit and tune nothing on them."""

from tfdebug.mutation.slips import Kind

HELD_OUT: dict[str, Kind] = {}
BUGS_ONLY_WHEN_THEY_RAISE: set[str] = set(HELD_OUT)
