"""A short run of the soak test."""

from tests.hard_day.soak import soak


def test_a_short_hard_day_loses_nothing(tmp_path, endpoint):
    seen, _ = soak(tmp_path.resolve(), endpoint, runs=24)
    assert all(seen[event] for event in ("applied", "faults", "cancel", "rename", "type inside"))
