# yaml-language-server: $schema=config/schema.json
# The demo: three studies of one synthetic log, with no download. docs/config.md has every key.

datasets:
  demo:
    # Every user changes their favourite categories 6 days before the end.
    synthetic: {users: 600, items: 400, interactions: 40000, days: 14, switch: 6, drift: 1}

studies:
  # What should I deploy? Every history setting is tested on the same future.
  decide:
    dataset: demo
    protocol: forward
    windows: {size: 1d, lengths: [1, 2, 4, 8], half_lives: [2]}
    folds: 3
    models:
      blend: {}                           # It learns how much history each signal needs.
      popularity: {}
      ease: {regularization: [100, 500]}  # A list is a grid to tune.
    rerankers:
      balanced: {weight: [0, 0.1, 0.3], spread: [0, 1, 2, 4], models: [blend]}  # Each is reported.
      trending: {weight: 1, models: [ease]}
    verdict:
      evidence: pooled
      prefer: [miscalibration, evenness]
      reference: simple_rule
      keep_lead: 0.5
      require: {ndcg: simple_rule}

  # Lin et al. 2024: how does calibration change with the length of the window?
  calibration:
    dataset: demo
    protocol: in_window
    windows: {size: 1d, lengths: [2, 4, 6, 8, 11, 14]}
    models:
      bpr: {learning_rate: [0.005, 0.02], embedding_size: 32}
      itemknn: {neighbors: [20, 100]}
    seeds: 3

  # Dong et al. 2019: can two-way rank aggregation undo popularity bias?
  bias:
    dataset: demo
    protocol: random
    models: {p3: {}, rp3beta: {beta: [0.2, 0.5, 0.8]}}
    rerankers:
      twra: {weight: [0.1, 0.2, 0.3, 0.5, 0.7, 1], models: [p3]}
    top_k: 20
    seeds: 3
