"""What every call does: its settings, progress, Ctrl-C, threads and forks."""

import contextlib
import gc
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import gravane
import numpy as np
import pytest
import samples
from numpy.testing import assert_allclose, assert_array_equal

A = np.arange(6.0).reshape(3, 2)
ENDLESS = {"epochs": 1e6, "levels": 1, "dim": 1024, "device": "cpu", "threads": 1}


@pytest.mark.parametrize("device", [device.name for device in gravane.devices()])
def test_each_device_gives_the_answer_and_is_reported(device):
    result = gravane.khatri_rao(A.astype("f"), A.astype("f"), device=device, threads=1)
    assert_array_equal(result, samples.khatri_rao(A, A))
    assert gravane.last_report()[:3] == (device, "", 1)


def test_a_list_of_devices_shares_the_work(rng):
    field, names = rng.normal(size=(16, 16, 3)), [each.name for each in gravane.devices()]
    shared = gravane.AnomalyDetector((4, 4), device=names).update(field)
    assert_allclose(shared.spatial, gravane.AnomalyDetector((4, 4)).update(field).spatial)
    with pytest.raises(ValueError, match="has cpu twice"):
        gravane.moments(A, device=("cpu", "cpu"))


def test_every_back_end_has_a_device_or_a_reason():
    present = {device.name.split(":")[0] for device in gravane.devices()}
    assert present ^ gravane.missing_backends().keys() == {"cpu", "cuda", "opencl"}
    assert gravane.numa_nodes()[0].memory > 0


def test_the_environment_names_the_default_device(monkeypatch):
    monkeypatch.setenv("GRAVANE_DEVICE", "cpu:baseline")
    gravane.khatri_rao(A, A)
    assert gravane.last_report().passed_over == ""
    monkeypatch.setenv("GRAVANE_DEVICE", "abacus")
    with pytest.raises(ValueError, match="GRAVANE_DEVICE"):
        gravane.khatri_rao(A, A)


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"device": "cuda:99"}, gravane.DeviceError, "cuda:99 is not available"),
        ({"device": "tpu"}, ValueError, "not the name of a device"),
        ({"device": ""}, ValueError, "not the name of a device"),
        ({"device": "cpu\0"}, ValueError, "null character"),
        ({"device": 0}, TypeError, "device must be a name"),
        ({"threads": -1}, ValueError, "number of threads"),
        ({"threads": 2**32 + 1}, ValueError, "threads is out of range"),
        ({"threads": 1.5}, TypeError, "threads must be an integer, not float"),
        ({"memory": "lots"}, ValueError, "such as"),
        ({"memory": -1}, ValueError, "memory is out of range"),
        ({"memory": "1K"}, MemoryError, "limit"),
        ({"progress": "yes"}, TypeError, "progress must be"),
        ({"devise": "cpu"}, TypeError, "devise"),
    ],
)
def test_a_bad_setting_is_named_and_does_not_last(settings, error, words, rng):
    values = rng.random((50, 12))
    with pytest.raises(error, match=words):
        gravane.moments(values, **settings)
    assert_allclose(gravane.moments(values), samples.cumulant(values), atol=1e-14)


def test_progress_rises_to_one_and_may_compute():
    seen = []

    def note(task, done):
        seen.append(done)
        assert_array_equal(gravane.khatri_rao(A, A), samples.khatri_rao(A, A))

    gravane.GraphKernel(progress=note)(samples.rings(20))
    assert seen == sorted(seen) and seen[0] < seen[-1] == 1


@pytest.mark.parametrize("when", [0, 1])
def test_an_exception_in_progress_ends_the_call(when):
    def fail(task, done):
        if done >= when:
            raise KeyError(task)

    graphs = samples.rings(8)
    with pytest.raises(KeyError):
        gravane.GaussianProcess(progress=fail).fit(graphs, samples.ring_targets(graphs))


def test_a_callback_cannot_use_the_object_of_its_call(rng):
    detector = gravane.AnomalyDetector(4)
    with pytest.raises(ValueError, match="a callback cannot use"):
        detector.update(rng.random((8, 2)), progress=lambda *_: detector.update(A))
    assert detector.update(rng.random((8, 2))).step == 0


def test_ctrl_c_stops_a_call_that_has_released_the_gil(capsys):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    graph = gravane.Graph(samples.communities())
    for progress in (False, True):
        timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
        with pytest.raises(KeyboardInterrupt), contextlib.ExitStack() as stack:
            stack.callback(timer.cancel)
            timer.start()
            gravane.embed(graph, progress=progress, **ENDLESS)
    assert "%" in capsys.readouterr().err


def test_verbose_notes_the_device(capsys):
    gravane.khatri_rao(A, A, device="cpu", verbose=True)
    assert "runs on cpu" in capsys.readouterr().err


def test_threads_run_side_by_side_with_their_own_settings():
    meeting = threading.Barrier(2, timeout=60)

    def run(threads):
        gravane.moments(A, threads=threads, progress=lambda task, done: done or meeting.wait())
        return gravane.last_report().threads

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, (1, 3))) == [1, 3]


def test_threads_share_objects_while_devices_are_closed(rng):
    graphs, values = gravane.Graphs(samples.rings(6)), rng.normal(size=(32, 3))
    kernel, detector = gravane.GraphKernel(threads=1), gravane.AnomalyDetector(8, threads=1)
    sums = [gravane.MomentAccumulator(3, threads=1) for _ in range(2)]
    expected = kernel(graphs)

    def work(number):
        assert_array_equal(kernel(graphs), expected)
        sums[number % 2].add(values)
        if number < 8:
            sums[number % 2].merge(sums[1 - number % 2])
        gravane.release_memory()
        return detector.update(values).step

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(work, range(200))) == list(range(200))
    assert_allclose(sums[0].result(), samples.cumulant(values), atol=1e-12)


def test_a_call_outlives_its_objects_and_its_context(rng):
    detector = gravane.AnomalyDetector(8)

    def let_go(task, done):
        detector.reset()
        gravane.release_memory()
        gc.collect()

    assert detector.update(rng.random((16, 3)), progress=let_go).grid == (2,)


def test_a_forked_child_computes_while_a_thread_of_its_parent_is_in_a_call(run_python):
    run_python("""
        import os, threading, gravane, numpy as np
        values = np.random.default_rng(0).random((20000, 6))
        expected = gravane.moments(values, threads=2)
        detector = gravane.AnomalyDetector(50)
        entered, leave = threading.Event(), threading.Event()
        wait = lambda *_: (entered.set(), leave.wait())
        thread = threading.Thread(target=lambda: detector.update(values, progress=wait))
        thread.start()
        entered.wait()
        if os.fork() == 0:
            try:
                detector.update(values)
            except RuntimeError as error:
                same = np.array_equal(gravane.moments(values), expected)
                os._exit(0 if same and "forked" in str(error) else 1)
            os._exit(1)
        leave.set()
        assert os.wait()[1] == 0
    """)


def test_the_interpreter_exits_while_a_daemon_thread_computes(run_python):
    run_python(f"""
        import threading, gravane
        started = threading.Event()
        settings = {ENDLESS} | {{"progress": lambda *_: started.set()}}
        edges = [[0, 1, 2], [1, 2, 3]]
        threading.Thread(target=gravane.embed, args=[edges], kwargs=settings, daemon=True).start()
        started.wait()
    """)


@pytest.mark.skipif(sys.platform != "linux", reason="it calls glibc's exit handlers")
def test_a_daemon_thread_may_report_after_the_interpreter_is_gone(run_python):
    run_python(f"""
        import ctypes, threading, time, gravane
        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc.usleep, ctypes.c_void_p(400000), None)
        edges = [[0, 1, 2], [1, 2, 3]]
        threading.Thread(target=gravane.embed, args=[edges], kwargs={ENDLESS}, daemon=True).start()
        time.sleep(0.15)
    """)


def test_calls_leak_no_python_objects(rng):
    graphs, detector = gravane.Graphs(samples.rings(2)), gravane.AnomalyDetector(3)

    def work():
        gravane.GraphKernel(memory="1G", progress=lambda *_: None).diag(graphs, True)
        gravane.khatri_rao(A.tolist(), A, device=["cpu"])
        detector.update(A)
        graphs[:1].node_features.clear()
        with contextlib.suppress(ValueError):
            gravane.khatri_rao(A, A.T)

    counts = []
    for _ in range(3):
        for _ in range(300):
            work()
        gc.collect()
        counts.append(sys.getallocatedblocks())
    assert counts[2] - counts[1] < 100
