import threading
import time

import pytest

from graphtools.formats.plumbing.progress import check_stop, stopped_by
from graphtools.runtime.overlap import overlapped


def endless(ended):
    try:
        while True:
            check_stop()
            time.sleep(0.01)
    finally:
        ended.append(True)


def fail():
    raise ValueError


def test_both_run_at_once():
    meeting = threading.Barrier(2, timeout=30)
    assert sorted(overlapped(meeting.wait, meeting.wait)) == [0, 1]


def test_an_error_on_either_side_is_raised_once_the_other_has_ended():
    ended = []
    with pytest.raises(ValueError):
        overlapped(fail, lambda: endless(ended))
    assert ended
    with pytest.raises(ValueError):
        overlapped(lambda: None, fail)


def test_a_stop_reaches_the_work_that_is_waited_for():
    ended = []
    with stopped_by(fail), pytest.raises(ValueError):
        overlapped(lambda: None, lambda: endless(ended))
    assert ended
