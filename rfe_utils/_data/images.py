"""MNIST and CIFAR-10, as the paper's two-class tasks or with all ten classes."""

import numpy as np
from numpy.typing import NDArray

from . import downloads
from .dataset import Dataset, class_targets, require_classes
from .downloads import Archive

_MNIST_MIRRORS = (
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
)
MNIST = [
    Archive(f"{name}.gz", packed, _MNIST_MIRRORS, "MNIST/raw", {name: unpacked})
    for name, packed, unpacked in [
        (
            "train-images-idx3-ubyte",
            "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
            "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
        ),
        (
            "train-labels-idx1-ubyte",
            "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
            "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
        ),
        (
            "t10k-images-idx3-ubyte",
            "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
            "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
        ),
        (
            "t10k-labels-idx1-ubyte",
            "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
            "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
        ),
    ]
]
CIFAR10 = Archive(
    "cifar-10-binary.tar.gz",
    "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
    ("https://www.cs.toronto.edu/~kriz/",),
    "cifar-10-batches-bin",
    {
        "data_batch_1.bin": "cee916563c9f80d84e3cc88e17fdc0941787f1244f00a67874d45b261883ada5",
        "data_batch_2.bin": "a591ca11fa1708a91ee40f54b3da4784ccd871ecf2137de63f51ada8b3fa57ed",
        "data_batch_3.bin": "bbe8596564c0f86427f876058170b84dac6670ddf06d79402899d93ceea26f67",
        "data_batch_4.bin": "014e562d6e23c72197cc727519169a60359f5eccd8945ad5a09d710285ff4e48",
        "data_batch_5.bin": "755304fc0b379caeae8c14f0dac912fbc7d6cd469eb67a1029a08a39453a9add",
    },
    caution=" The Python version will not do: it is a pickle, which can run code, so it is never opened.",
)


def mnist(*, classes: int = 2) -> Dataset:
    """Return MNIST as a :class:`Dataset` of 60,000 training and 10,000 test images.

    The label is +1 for 0-4 and −1 for 5-9 or, with `classes=10`, a one-hot row.
    The 784 pixels are float32, shifted and scaled together to mean 0 and variance 1 over the training set.
    The files are read from the folder in `RFE_DATA` (default: your cache), or else downloaded there (12 MB).
    """
    require_classes(classes)
    files = [np.frombuffer(downloads.read(archive)[0], np.uint8) for archive in MNIST]
    images = [file[16:].reshape(-1, 1, 784) for file in files[::2]]
    digits = [file[8:] for file in files[1::2]]
    return _standardised(images, digits, classes, positive=[0, 1, 2, 3, 4])


def cifar10(*, classes: int = 2) -> Dataset:
    """Return CIFAR-10 as a :class:`Dataset`.

    The label is +1 for airplane, automobile, horse, ship and truck and −1 for the rest or, with
    `classes=10`, a one-hot row.
    The first four training batches (40,000 images) are for training and the fifth (10,000) is for testing.
    The 3,072 inputs are float32; each colour has mean 0 and variance 1 over the training set. The files
    are read from the folder in `RFE_DATA` (default: your cache), or else downloaded there (170 MB).
    """
    require_classes(classes)
    batches = [np.frombuffer(batch, np.uint8).reshape(-1, 3073) for batch in downloads.read(CIFAR10)]
    records = [np.vstack(batches[:4]), batches[4]]
    del batches
    images = [rows[:, 1:].reshape(-1, 3, 1024) for rows in records]
    return _standardised(images, [rows[:, 0] for rows in records], classes, positive=[0, 1, 7, 8, 9])


def _standardised(images: list[NDArray], labels: list[NDArray], classes: int, positive: list[int]) -> Dataset:
    """Standardise training and test images, of shape (image, channel, pixel), by the training set."""
    train = images[0]
    count = train[:, 0].size
    # Integer sums are exact, so every machine gets the same inputs.
    mean = train.sum(axis=2, dtype=np.uint32).sum(axis=0) / count
    mean_square = np.einsum("icp,icp->ic", train, train, dtype=np.uint32).sum(axis=0) / count
    X, X_test = (np.subtract(part, mean[:, None], dtype=np.float32) for part in images)
    for part in (X, X_test):
        part /= np.sqrt(mean_square - mean**2).astype(np.float32)[:, None]
    y, y_test = (class_targets(part, classes, positive) for part in labels)
    return Dataset(X.reshape(len(X), -1), y, X_test.reshape(len(X_test), -1), y_test)
