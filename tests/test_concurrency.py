"""Threads, forks, signals and memory."""

import contextlib
import os
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hitrate

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def run_script(script, **variables):
    """What a fresh process prints. The time limit only keeps a hang from lasting for ever."""
    command = [sys.executable, "-c", "import hitrate, numpy as np\n" + textwrap.dedent(script)]
    environment = {**os.environ, **variables}
    return subprocess.check_output(command, env=environment, text=True, timeout=120).strip()


def test_the_environment_sets_the_threads():
    assert run_script("print(hitrate.get_num_threads())", HITRATE_NUM_THREADS="3") == "3"


@pytest.mark.parametrize("rows", [10, 100_000])
def test_many_threads_update_one_metric(rows):
    ids, scores = np.arange(rows) % 2, np.tile(np.float32([1, 0, 0]), (rows, 1))
    metric = hitrate.SparseCategoricalAccuracy()
    with ThreadPoolExecutor(8) as pool:
        results = set(pool.map(lambda _: metric(ids, scores), range(200)))
    assert results == {0.5}
    assert metric.count == 200 * rows


@pytest.mark.parametrize(("classes", "order"), [(5, "C"), (500, "C"), (50, "F")])
def test_labels_overwritten_during_a_call_cause_at_most_a_value_error(classes, order):
    ids = np.zeros(1_000_000 // classes, np.int64)
    scores = np.zeros((len(ids), classes), np.float32, order)
    done = threading.Event()

    def overwrite():
        while not done.is_set():
            for value in (2**62, 0, -(2**40), 1, classes, classes - 1):
                ids[-len(ids) // 2 :] = value

    writer = threading.Thread(target=overwrite)
    writer.start()
    evaluator = hitrate.Evaluator(k=(1, 2), confusion=True)
    try:
        for _ in range(60):
            with contextlib.suppress(ValueError):
                evaluator.update_state(ids, scores)
    finally:
        done.set()
        writer.join()
    report = evaluator.result()
    assert report.confusion.sum() == report.count
    assert report.count % len(ids) == 0


@posix_only
def test_a_child_forked_during_use_has_threads_of_its_own():
    script = """
        import os, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        ids, scores = np.zeros(100_000, int), np.zeros((100_000, 20), np.float32)
        metric = hitrate.SparseCategoricalAccuracy()
        metric(ids, scores)
        done = threading.Event()
        def keep_busy():
            while not done.is_set():
                metric(ids, scores)
        threading.Thread(target=keep_busy).start()
        codes = set()
        for _ in range(20):
            if (child := os.fork()) == 0:
                os._exit(0 if metric(ids, scores) == 1 else 1)
            codes.add(os.waitpid(child, 0)[1])
        done.set()
        print(codes)
    """
    assert run_script(script, HITRATE_NUM_THREADS="3") == "{0}"


@posix_only
@pytest.mark.parametrize("threads", ["1", "3"])
def test_ctrl_c_stops_an_endless_call_and_leaves_the_state(threads):
    script = """
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        ids = np.broadcast_to(0, 2**45)
        scores = np.broadcast_to(np.float32([1, 0, 0]), (2**45, 3))
        metric = hitrate.SparseCategoricalAccuracy()
        metric(ids[:5], scores[:5])
        # The timer's thread runs only if the call has released the interpreter's lock.
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            metric(ids, scores)
        except KeyboardInterrupt:
            print(metric.count)
    """
    assert run_script(script, HITRATE_NUM_THREADS=threads) == "5"


@posix_only
def test_a_child_forked_while_an_evaluator_is_updated_can_use_it():
    script = """
        import os, signal, sys, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        sys.setswitchinterval(1e-6)
        evaluator, done = hitrate.Evaluator(), threading.Event()
        evaluator.update_state(["a"], ["a"])
        def update():
            while not done.is_set():
                evaluator(["a", "b"], ["a", "b"])
        threading.Thread(target=update).start()
        statuses = set()
        for _ in range(30):
            if (child := os.fork()) == 0:
                signal.alarm(20)
                os._exit(evaluator(["a"], ["a"]).accuracy != 1)
            statuses.add(os.waitpid(child, 0)[1])
        done.set()
        print(statuses)
    """
    assert run_script(script) == "{0}"
