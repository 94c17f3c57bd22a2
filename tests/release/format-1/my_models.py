import numpy as np


class Neighbours:
    stochastic = False

    def __init__(self, power=1):
        self.power = power

    def memory(self, users, items):
        return 8 * items**2

    def fit(self, training):
        assert training.events()["time"].is_sorted()
        self.matrix = training.matrix
        overlap = (self.matrix.T @ self.matrix).toarray()
        self.weights = (overlap / np.sqrt(1 + training.item_degree)) ** self.power

    def score(self, users):
        return self.matrix[users] @ self.weights
