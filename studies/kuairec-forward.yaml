# The README's answer: what to deploy on Lin et al.'s 14-day sample of KuaiRec, a 4 MB download.

datasets:
  kuairec-14d:
    source: lin2024-kuairec

studies:
  kuairec-forward:
    dataset: kuairec-14d
    protocol: forward
    windows: {size: 1d, lengths: [1, 2, 3, 5], half_lives: [1, 2]}
    horizon: 2
    folds: 2
    models:
      popularity: {}
      ease: {regularization: [100, 500]}
    rerankers:
      calibrated: {weight: [0.2, 0.5], profile: [training, all]}
      trending: {weight: 1}
