# The README's answer: what to deploy on Lin et al.'s 14-day sample of KuaiRec, a 4 MB download.

datasets:
  kuairec-14d:
    source: lin2024-kuairec

studies:
  kuairec-forward:
    dataset: kuairec-14d
    protocol: forward
    windows: {size: 1d, lengths: [1, 2, 4, 6], half_lives: [1, 4]}
    horizon: 2
    folds: 3
    models:
      blend: {}
      popularity: {}
      ease: {regularization: [100, 500]}
    rerankers:
      balanced: {weight: [0, 0.1, 0.3], spread: [0, 0.5, 1, 1.5, 2, 3, 4, 6], models: [blend]}
    verdict:
      evidence: pooled
      prefer: [miscalibration, evenness]
      reference: simple_rule
      keep_lead: 0.5
      require: {ndcg: simple_rule}
