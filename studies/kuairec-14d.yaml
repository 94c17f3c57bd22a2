# Lin et al.'s study on their own 14-day sample of KuaiRec: a 4 MB download and a few minutes.

datasets:
  kuairec-14d:
    source: lin2024-kuairec

studies:
  kuairec-14d:
    dataset: kuairec-14d
    protocol: in_window
    windows: {size: 1d, lengths: 14}
    models:
      bpr:
        learning_rate: [0.0001, 0.001, 0.005, 0.01, 0.05]
        embedding_size: [64, 96, 128]
      itemknn: {neighbors: [50, 100, 200], shrink: [0, 0.5]}
    top_k: 10
    seeds: 6
