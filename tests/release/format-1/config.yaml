datasets:
  shop:
    interactions: {path: log.csv, user: user, item: item, time: time}
    categories: {path: tags.csv, item: item, category: tag}
    prepare:
      - {min_item_interactions: 2}

studies:
  decide:
    dataset: shop
    protocol: forward
    windows: {size: 1d, lengths: [2], half_lives: [1]}
    folds: 2
    min_users: 20
    top_k: 5
    seeds: 2
    models:
      popularity: {}
      ease: {regularization: [20, 200]}
      own: {type: "my_models:Neighbours", power: [1, 2]}
    rerankers:
      calibrated: {weight: 0.3, profile: [training, all], models: [ease]}
      trending: {weight: 1}
  lengths:
    dataset: shop
    protocol: in_window
    windows: {size: 1d, lengths: [3, 6]}
    top_k: 5
    seeds: 2
    models:
      bpr: {embedding_size: 8, learning_rate: [0.01, 0.05]}
      itemknn: {neighbors: [5, 20]}
  bias:
    dataset: shop
    protocol: random
    top_k: 5
    seeds: [3, 7]
    models: {p3: {}, rp3beta: {beta: [0.2, 0.8]}, hhp: {}, random: {}}
    rerankers:
      twra: {weight: [0.2, 0.5], models: [p3]}

comparisons:
  papers: {studies: [lengths, bias]}

figures: {dpi: 50}
