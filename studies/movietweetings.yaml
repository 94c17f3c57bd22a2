# A small paper: strong baselines, a re-ranker and a metric of one's own, and a table and a figure
# to print. docs/paper.md walks through it. It needs: pip install torch implicit
datasets:
  movietweetings:
    # Your copy of MovieTweetings, laid out as in docs/performance.md. For the publisher's own files:
    #   interactions: {path: ratings.dat, separator: "::", columns: [user, item, rating, time],
    #                  user: user, item: item, time: time}
    #   categories: {path: movies.dat, separator: "::", columns: [item, title, genres],
    #                item: item, category: genres}
    interactions: {path: data/movietweetings/interactions.parquet, user: user, item: item, time: time}
    categories: {path: data/movietweetings/categories.csv, item: item, category: category}
    prepare:
      - {min_item_interactions: 10}
      - {min_user_interactions: 5}

studies:
  movietweetings:
    dataset: movietweetings
    protocol: leave_last_out
    models:
      popularity: {}
      ease: {regularization: [100, 500, 2000]}
      ials: {factors: [32, 128], regularization: [30, 100, 300], alpha: [3, 10, 30]}
      sasrec: {dropout: [0.3, 0.5], patience: 3}
    rerankers:
      mmr: {type: "studies.movietweetings:MMR", weight: [0.1, 0.2, 0.4, 0.6], models: [ials, sasrec]}
      calibrated: {weight: [0.1, 0.3, 0.6, 0.9], models: [ials, sasrec]}
      both: {type: calibrated, weight: 0.3, after: {type: twra, weight: 0.05}, models: [sasrec]}
    metrics: [hit_rate, hellinger, popularity_miscalibration, "studies.movietweetings:Diversity"]
    cutoffs: [20]
    seeds: 3
    paper:
      names: {movietweetings: MovieTweetings, hellinger: Hellinger, popularity_miscalibration: Pop. miscal.}
      bibtex: |
        @inproceedings{dooms2013,
          author = {Dooms, Simon and De Pessemier, Toon and Martens, Luc},
          title = {{MovieTweetings}: A Movie Rating Dataset Collected from {Twitter}},
          booktitle = {Workshop on Crowdsourcing and Human Computation for Recommender Systems},
          year = {2013}
        }
      tables:
        results:
          metrics: [ndcg, hit_rate, hit_rate@20, diversity, hellinger, popularity_miscalibration, evenness]
          digits: 3
          rows:
            - popularity
            - ease
            - ials
            - sasrec
            - {model: sasrec, reranker: mmr, weight: 0.2}
            - {model: sasrec, reranker: calibrated, weight: 0.3}
            - sasrec + both
      figures:
        tradeoff:
          x: ndcg
          panels: [diversity, hellinger, evenness]
          rows: [{model: [ials, sasrec], reranker: [none, mmr, calibrated]}]
