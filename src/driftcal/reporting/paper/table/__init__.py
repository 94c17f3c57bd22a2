"""A table of results for print.

`grid` says which values it has, and in which row and column each stands. `cells` finds those
values, compares them and tests them. `caption` explains the result, and `writer` sets it in LaTeX.
"""
