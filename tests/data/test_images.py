"""The loaders, on small stand-in archives served from loopback, and on the real files where they exist."""

import gzip
import hashlib
import io
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rfe_utils as rfe
from rfe_utils._data import downloads, images

RNG = np.random.default_rng(0)
PIXELS = RNG.integers(0, 256, (30, 784), dtype=np.uint8)
RECORDS = np.column_stack([np.arange(50) % 10, RNG.integers(0, np.repeat([256, 99, 9], 1024), (50, 3072))])
MNIST_FILES = [
    bytes(16) + PIXELS[:20].tobytes(),
    bytes(8) + bytes(range(10)) * 2,
    bytes(16) + PIXELS[20:].tobytes(),
    bytes(8) + bytes(range(10)),
]
CIFAR_FILES = {
    name: rows.astype(np.uint8).tobytes()
    for name, rows in zip(images.CIFAR10.files, np.split(RECORDS, 5), strict=True)
}
IMAGES, TARBALL = "train-images-idx3-ubyte", "cifar-10-binary.tar.gz"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def tarball(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path.removeprefix("/good/"))
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", len(content or b""))
        self.end_headers()
        self.wfile.write(self.server.damage(content or b""))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Points the loaders at an empty folder, and at two mirrors on loopback of which the first is down."""
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.files, server.requests, server.damage = {}, [], lambda content: content
        mirrors = tuple(f"http://127.0.0.1:{server.server_port}/{name}/" for name in ("down", "good"))

        def publish(archive, packed, contents):
            server.files[archive.name] = packed
            files = {name: sha256(content) for name, content in zip(archive.files, contents, strict=True)}
            return archive._replace(sha256=sha256(packed), mirrors=mirrors, files=files)

        pairs = zip(images.MNIST, MNIST_FILES, strict=True)
        monkeypatch.setattr(images, "MNIST", [publish(old, gzip.compress(new), [new]) for old, new in pairs])
        monkeypatch.setattr(
            images, "CIFAR10", publish(images.CIFAR10, tarball(CIFAR_FILES), CIFAR_FILES.values())
        )
        monkeypatch.setenv("RFE_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_mnist_is_downloaded_once_with_progress_and_standardised_by_its_training_set(server, capsys):
    data = rfe.mnist()
    assert "100%" in capsys.readouterr().err
    expected = (PIXELS - PIXELS[:20].mean()) / PIXELS[:20].std()
    assert_allclose(np.vstack([data.X, data.X_test]), expected, atol=1e-6)
    assert data.X.dtype == np.float32 and len(data.X) == 20
    assert_array_equal(data.y_test, [1] * 5 + [-1] * 5)
    server.requests.clear()
    assert_array_equal(rfe.mnist().X, data.X)
    assert not server.requests


def test_cifar10_holds_out_its_fifth_batch_and_standardises_each_colour(server):
    data, colours = rfe.cifar10(), RECORDS[:, 1:].reshape(50, 3, 1024)
    mean, deviation = (measure(colours[:40], axis=(0, 2), keepdims=True) for measure in (np.mean, np.std))
    assert_allclose(data.X_test, ((colours - mean) / deviation)[40:].reshape(10, -1), atol=1e-6)
    assert_array_equal(data.y, [1, 1, -1, -1, -1, -1, -1, 1, 1, 1] * 4)


@pytest.mark.parametrize(
    ("name", "positive"),
    [("mnist", [0, 1, 2, 3, 4]), ("cifar10", [0, 1, 7, 8, 9]), ("digits", [0, 1, 2, 3, 4])],
)
def test_ten_classes_are_one_hot_rows_for_the_same_images(server, name, positive):
    with pytest.raises(ValueError, match="classes must be 2.* or 10"):
        rfe.load_dataset(name, classes=3)
    assert not server.requests
    two, ten = rfe.load_dataset(name), getattr(rfe, name)(classes=10)
    assert_array_equal(ten.X, two.X)
    for signs, rows in [(two.y, ten.y), (two.y_test, ten.y_test)]:
        assert_array_equal(np.unique(rows, axis=0), np.eye(10)[::-1])
        assert_array_equal(2 * rows[:, positive].sum(axis=1) - 1, signs)


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("packed", [False, True])
def test_local_files_are_used_however_they_are_laid_out(server, tmp_path, nested, packed):
    mnist, cifar = (tmp_path / name if nested else tmp_path for name in ("MNIST/raw", "cifar-10-batches-bin"))
    files = {cifar / name: content for name, content in CIFAR_FILES.items()}
    if packed:
        files = {cifar / TARBALL: tarball({"readme.html": b"", **CIFAR_FILES})}
    for archive, content in zip(images.MNIST, MNIST_FILES, strict=True):
        name = archive.name if packed else archive.name.removesuffix(".gz")
        files[mnist / name] = gzip.compress(content, 1) if packed else content  # not the publisher's packing
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    assert (len(rfe.mnist().X), len(rfe.cifar10().X)) == (20, 40)
    assert not server.requests


@pytest.mark.parametrize("damage", [lambda content: content[:-9], lambda content: content[::-1]])
def test_a_broken_download_leaves_nothing_behind(server, tmp_path, damage):
    server.damage = damage
    with pytest.raises(ValueError, match=rf"(?s){IMAGES} is not in .*MNIST.*Get http.*RFE_DATA"):
        rfe.mnist()
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    server.damage = lambda content: content
    assert len(rfe.mnist().X) == 20


@pytest.mark.parametrize(
    ("load", "name", "content"),
    [
        (rfe.mnist, IMAGES, MNIST_FILES[0][:-1]),
        (rfe.mnist, IMAGES, b""),
        (rfe.mnist, f"{IMAGES}.gz", gzip.compress(MNIST_FILES[0])[:-50]),
        (rfe.mnist, f"{IMAGES}.gz", b"<html>Forbidden</html>"),
        (rfe.cifar10, TARBALL, tarball(CIFAR_FILES)[:30_000]),
        (rfe.cifar10, TARBALL, tarball({"data_batch_1": b"the archive for Python"})),
    ],
    ids=range(6),
)
def test_a_damaged_file_is_named_with_its_remedy_and_left_alone(server, tmp_path, load, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=rf"{name} is truncated or corrupt.*get http.* put that in"):
        load()
    assert (tmp_path / name).read_bytes() == content


def test_the_default_folder_is_the_users_cache(monkeypatch):
    monkeypatch.setenv("RFE_DATA", "")
    assert downloads.data_folder().is_absolute() and "rfe-data" in downloads.data_folder().parts
    monkeypatch.setenv("RFE_DATA", "~/images")
    assert str(downloads.data_folder()) == os.path.expanduser(os.path.join("~", "images"))
