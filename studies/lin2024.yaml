# Lin et al. 2024, "Beyond Static Calibration". docs/replication.md maps the paper to the outputs.
# To use a copy that you already have, give a dataset `path: FILE_OR_FOLDER`.

datasets:
  kuairec:
    source: kuairec-small
    prepare:
      - {min_rating: 0.9}  # On watch_ratio.
  goodreads:
    # The authors' published sample, since the paper and their repository describe different
    # filters. To prepare the raw dump as the paper says, put this in its place:
    #   source: goodreads
    #   prepare:
    #     - {since: 2010-01-01, until: 2017-12-31}
    #     - {min_user_interactions_per_year: 20, max_user_interactions_per_year: 50}
    #     - {min_item_interactions: 1000}
    #     - {min_user_interactions_per_year: 5}
    source: lin2024-goodreads

studies:
  kuairec: &paper
    dataset: kuairec
    protocol: in_window
    windows: {size: 1d, lengths: 63}
    models:
      bpr:
        learning_rate: [0.0001, 0.001, 0.005, 0.01, 0.05]
        embedding_size: [64, 96, 128]
      itemknn: {neighbors: [50, 100, 200], shrink: [0, 0.5]}
    top_k: 10
    seeds: 6
  goodreads: {<<: *paper, dataset: goodreads, windows: {size: 6mo, lengths: 16}}

  # The other window sizes that the paper tried.
  kuairec-weeks: {<<: *paper, windows: {size: 7d, lengths: 9}}
  kuairec-fortnights: {<<: *paper, windows: {size: 14d, lengths: 5}}
  goodreads-quarters: {<<: *paper, dataset: goodreads, windows: {size: 3mo, lengths: 32}}
  goodreads-years: {<<: *paper, dataset: goodreads, windows: {size: 1y, lengths: 8}}

comparisons:
  lin2024: {studies: [kuairec, goodreads]}
  window-sizes:
    studies: [kuairec, kuairec-weeks, kuairec-fortnights, goodreads-quarters, goodreads, goodreads-years]
