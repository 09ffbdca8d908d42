"""Batches on a real `dask scheduler` and two `dask worker` processes, on loopback."""

import subprocess
import sys
import time
from pathlib import Path

import pytest
from archives import assert_in_step, contents, document, folder_of, lines_of, lot_code, video
from distributed import Client, KilledWorker

import shapesieve as ss
from shapesieve.apps.batch import cluster as cluster_module
from shapesieve.apps.batch.cluster import ClusterPool

pytestmark = pytest.mark.usefixtures("workplace")


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, self.workers = folder, [], []
        self.scheduler = self._start("scheduler", "--port", "0")
        self.hire(2, wait=False)
        self.client = Client(scheduler_file=str(folder / "address"), set_as_default=False)
        self.address = self.client.scheduler.address

    def _start(self, *arguments):
        line = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", "address"]
        line += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self.processes.append(subprocess.Popen(line, cwd=self.folder, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def hire(self, count, wait=True):
        while len(self.workers) < count:
            self.workers.append(self._start("worker", "--nthreads", "1", "--no-nanny"))
        if wait:
            self.client.wait_for_workers(count, timeout=120)

    def kill_workers(self, count):
        for worker in [self.workers.pop() for _ in range(count)]:
            worker.kill(), worker.wait()
        while len(self.client.nthreads()) > len(self.workers):
            time.sleep(0.02)

    def close(self):
        self.client.close()
        for process in self.processes:
            process.kill(), process.wait()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(running):
    running.hire(2)
    return running


def at_record(number, action):
    records = iter(range(10**9))
    return lambda *_: next(records) == number and action()


@pytest.mark.parametrize("way", ["", "--send-files"])
def test_a_cluster_writes_what_threads_write(cluster, command, way):
    Path(folder_of(12)[3]).write_text("words")
    document("in/book.tif", 2), document("in/plan.pdf", 2, resolution=200), video("in/film.mp4", 3)
    line = "find in --model part.sieve -o {0}/out --crops {0}/crops --draw {0}/seen"
    assert command(line.format("here"))[0] == 1
    assert command(f"{line.format('there')} --cluster {cluster.address} {way}")[0] == 1
    assert len(lines_of("there/out")) == 19
    assert contents("there") == contents("here")


def test_the_model_reaches_each_worker_once_and_is_let_go(cluster, part_model):
    def holders(dask_worker):
        return [id(p) for name, p in dask_worker.plugins.items() if name.startswith("shapesieve")]

    def tasks(dask_worker):
        return dask_worker.state.executed_count

    before, seen, sizes = cluster.client.run(tasks), [], []
    batch = ss.Batch(part_model, folder_of(40), client=cluster.client)
    submit = cluster.client.submit
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            cluster.client, "submit", lambda *a, **k: sizes.append(len(a[2])) or submit(*a, **k)
        )
        batch.save("out", progress=lambda *_: seen.append(cluster.client.run(holders)))
    assert_in_step(lines_of("out"))
    assert [len(held) for held in seen[0].values()] == [1, 1]
    assert all(later == seen[0] for later in seen)
    assert sum(sizes) < 40 * 400  # a task holds names alone
    assert all(count > before[worker] for worker, count in cluster.client.run(tasks).items())
    assert not any(cluster.client.run(holders).values())


def test_a_reader_on_a_cluster(cluster):
    reader, images = ss.Reader.builtin("print", r"\d+"), [lot_code("4721593"), lot_code("88123")]
    records = list(ss.Batch(reader, images, client=cluster.client, expect="88123"))
    assert records == list(ss.Batch(reader, images, expect="88123"))
    assert [record["verdict"]["ok"] for record in records] == [False, True]


def test_workers_that_cannot_see_the_files_stop_the_run(cluster, part_model, monkeypatch):
    folder_of(3)
    monkeypatch.setattr(Path, "absolute", lambda path: path)  # the workers are in another folder
    with pytest.raises(ss.ClusterError, match=r"cannot see .*0000\.png.*--send-files"):
        ss.Batch(part_model, "in", client=cluster.client).save("out")
    ss.Batch(part_model, "in", client=cluster.client, send_files=True).save("out", resume=True)
    assert_in_step(lines_of("out"))


def test_only_the_frame_that_kills_workers_gets_an_error(cluster, part_model, monkeypatch):
    names, wait, result = folder_of(40), ClusterPool._wait, ClusterPool.result
    doomed = set()

    def note(pool, future, frames):
        doomed.update(future for frame in frames if frame.name == names[30])
        return result(pool, future, frames)

    def give_up(pool, future):  # as Dask does after the fourth death
        if future in doomed:
            raise KilledWorker(future.key, None, 3)
        return wait(pool, future)

    monkeypatch.setattr(ClusterPool, "result", note)
    monkeypatch.setattr(ClusterPool, "_wait", give_up)
    records = list(ss.Batch(part_model, names, client=cluster.client))
    assert [record["image"] for record in records] == names
    assert [record["image"] for record in records if "error" in record] == [names[30]]


def test_losing_one_worker_then_all_then_the_scheduler_loses_nothing(
    cluster, part_model, command, monkeypatch
):
    names = folder_of(400)
    batch = ss.Batch(part_model, "in", client=cluster.address)
    batch.save("one", progress=at_record(5, lambda: cluster.kill_workers(1)))
    assert [record["image"] for record in lines_of("one")] == names
    assert_in_step(lines_of("one"))

    with monkeypatch.context() as patch, pytest.raises(ss.ClusterError, match="no workers"):
        patch.setattr(cluster_module, "PATIENCE_SECONDS", 0.1)
        batch.save("all", progress=at_record(5, lambda: cluster.kill_workers(1)))
    cluster.hire(1, wait=False)  # it joins after the model was sent
    with pytest.raises(ss.ClusterError, match="scheduler"):
        batch.save("all", resume=True, progress=at_record(20, cluster.scheduler.kill))
    assert 25 < len(lines_of("all")) < len(names)
    assert command("find in --model part.sieve -o all --resume")[0] == 0
    assert Path("all").read_text() == Path("one").read_text()

    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 0.2)
    status, _, err = command(f"find in --model part.sieve -o new --cluster {cluster.address}")
    assert (status, "cannot use the cluster" in err, Path("new").exists()) == (1, True, False)
