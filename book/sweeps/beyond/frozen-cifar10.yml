# Ensembles on ResNet-18's embeddings of CIFAR-10. It needs the extra `frozen`.
notebook: frozen
trials: 30
trials_per_job: 30
parameters:
  data: cifar10
  model: microsoft/resnet-18
  revision: 65a5785d9156231087c481e0c7dd33a5ff6f7e3e
  rows: 4000
  P: [250, 1000]
  M: [64, 256, 1024]
  K: [1, 2, 4, 8, 16, 32]
  ridge: [0, {logspace: [-2, 2, 17]}]
  seed: 161
