# Ensembles on MiniLM's embeddings of sentences from film reviews. It needs the extra `frozen`.
notebook: frozen
trials: 30
trials_per_job: 30
parameters:
  data: null
  model: sentence-transformers/all-MiniLM-L6-v2
  revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  rows: 4000
  P: [250, 1000]
  M: [64, 256, 1024]
  K: [1, 2, 4, 8, 16, 32]
  ridge: [0, {logspace: [-2, 2, 17]}]
  seed: 162
