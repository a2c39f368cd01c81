import numpy as np
from numpy.testing import assert_allclose

import rfe_utils as rfe


def test_relu_kernel_is_the_mean_product_of_features():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.standard_normal((4, 3)), np.zeros(3)])
    features = np.maximum(X @ rng.normal(0, np.sqrt(2 / 3), (3, 200_000)), 0)
    products = features[:, None] * features
    assert (abs(rfe.relu_kernel(X) - products.mean(-1)) <= 5 * products.std(-1) / np.sqrt(200_000)).all()
    assert_allclose(rfe.relu_kernel(X[:2], X), rfe.relu_kernel(X)[:2])
