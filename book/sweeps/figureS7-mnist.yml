# The kernel's spectrum and its exponents on MNIST.
# The paper goes up to p = 20,000, and tests on all 10,000 images.
notebook: exponents
figures: [4, S7]
trials: 3
parameters:
  data: mnist
  p: {logspace: [3, 4.07918, 21]}  # 1,000 to 12,000
  n: 3000
  ridge: 1e-6
  test_rows: 4000
  seed: 70
