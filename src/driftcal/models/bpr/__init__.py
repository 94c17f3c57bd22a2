"""BPR as RecBole 1.2.1 trains it: one algorithm, with a Numba engine and a torch one."""
