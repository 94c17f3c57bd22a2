"""The figures. They only show what the finished tables and the trials' results hold.

Each kind of figure of a study is a subclass of `base.StudyFigure`, and `registry` lists them.
`plots` has the plots that the usual figures share with those that the key `paper` lays out.
`comparison` draws several studies together.

Some figures reproduce those of two papers: Lin et al. 2024 on calibration over time windows, and
Dong et al. 2019 on two-way rank aggregation.
"""
