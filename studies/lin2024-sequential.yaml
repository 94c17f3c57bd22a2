# Lin et al.'s window experiment with the kind of model that they name as the next step, SASRec, and
# with iALS, on their 14-day sample of KuaiRec. docs/replication.md says what it shows.
# It needs: pip install torch implicit
datasets:
  kuairec-14d:
    source: lin2024-kuairec

studies:
  # Their protocol. It holds out rows at random, so a test item is seldom a user's next one.
  windows: &study
    dataset: kuairec-14d
    protocol: in_window
    windows: {size: 1d, lengths: [1, 3, 5, 14]}
    seeds: 3
    models:
      popularity: {}
      ials: {factors: [16, 64], regularization: [10, 100], alpha: [1, 5]}
      sasrec: {patience: 3}
    paper:
      names: {kuairec-14d: KuaiRec}
      figures:
        history: {x: history, panels: [ndcg, miscalibration], width: column}

  # The same question, with every length tested on the same two last days.
  future:
    <<: *study
    protocol: forward
    windows: {size: 1d, lengths: [1, 3]}
    horizon: 2
    seeds: 1
