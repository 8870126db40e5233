import threading
import time

import joblib
import pytest
from threadpoolctl import threadpool_limits

from skstroke._utils.threads import (
    _blas,
    map_cancellably,
    map_ranges,
    map_threads,
    single_threaded_blas,
    thread_count,
)


def blas_threads():
    return {library["num_threads"] for library in _blas().info()}


def test_thread_count(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = joblib.cpu_count()
    assert [thread_count(n) for n in (None, 3, -1, -cores - 5)] == [1, 3, cores, 1]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count(-1) == 1


def test_a_joblib_thread_starts_no_more_threads(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    jobs = [joblib.delayed(thread_count)(-1)] * 2
    assert joblib.Parallel(2, backend="threading")(jobs) == [1, 1]


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all"])
def test_bad_n_jobs_is_named(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        thread_count(n_jobs)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_chunks_are_in_order_whatever_the_threads(n_jobs):
    assert map_ranges(lambda a, b: (a, b), 7, 3, n_jobs) == [(0, 3), (3, 6), (6, 7)]


def test_one_item_runs_inline_and_several_run_at_once():
    assert map_threads(lambda _: threading.get_ident(), [0], 2) == [threading.get_ident()]
    meeting = threading.Barrier(2, timeout=60)
    assert sorted(map_threads(lambda _: meeting.wait(), range(2), 2)) == [0, 1]


def test_an_error_cancels_the_running_items():
    started, heard = threading.Event(), []

    def work(item, cancelled):
        if item == 0:
            started.wait(60)
            raise KeyError
        started.set()
        deadline = time.monotonic() + 60
        while not cancelled[0] and time.monotonic() < deadline:
            time.sleep(0.001)
        heard.append(cancelled[0])

    with pytest.raises(KeyError):
        map_cancellably(work, range(2), 2)
    assert heard == [True]


def test_blas_is_restored_by_the_last_holder():
    if not blas_threads():
        pytest.skip("threadpoolctl cannot control this BLAS")
    with threadpool_limits(2, "blas"):
        with single_threaded_blas():
            with single_threaded_blas():
                pass
            assert blas_threads() == {1}
        assert blas_threads() == {2}


def test_overlapping_threads_leave_blas_as_they_found_it():
    before, entered, released = blas_threads(), threading.Event(), threading.Event()

    def outlast_the_first_holder():
        with single_threaded_blas():
            entered.set()
            released.wait(60)

    thread = threading.Thread(target=outlast_the_first_holder)
    with single_threaded_blas():
        thread.start()
        entered.wait(60)
    released.set()
    thread.join()
    assert blas_threads() == before
