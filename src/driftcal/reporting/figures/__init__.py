"""A study's figures. They read finished tables, and compute no result of their own.

Each kind of figure is a subclass of `base.StudyFigure`, and `registry` lists them. The usual
figures and those that the key `paper` lays out draw with the same code, which is in `plots`.
"""
