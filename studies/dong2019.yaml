# Dong, Yuan and Shi 2019, "Alleviating the recommendation bias via rank aggregation".
# docs/replication.md maps the paper to the outputs.

datasets:
  movielens:
    source: ml-1m
    prepare:
      - {min_rating: 3}
  netflix:
    # Netflix cannot be downloaded. Put your copy in downloads/netflix/, or name it as `path`.
    source: netflix
    optional: true
    # The paper does not say how its sample was drawn, so this is not the same one.
    prepare:
      - {min_rating: 3}
      - {sample_items: 6000, seed: 0}
      - {sample_users: 10000, seed: 0}

studies:
  movielens: &paper
    dataset: movielens
    protocol: random
    models:
      p3: {}
      p3alpha:
        alpha: [0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.7, 1.8, 1.9, 2, 2.1,
                2.2, 2.3, 2.4, 2.5]
      rp3beta:
        beta: [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75,
               0.8, 0.85, 0.9, 0.95, 1]
      hhp:
        lambda: [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7,
                 0.75, 0.8, 0.85, 0.9, 0.95, 1]
    rerankers:
      # The paper's Table 2 has weight 0.3 on MovieLens and 0.4 on Netflix.
      twra: {weight: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1], models: [p3]}
    top_k: 20
    seeds: 3
  netflix: {<<: *paper, dataset: netflix}

comparisons:
  dong2019: {studies: [movielens, netflix]}
