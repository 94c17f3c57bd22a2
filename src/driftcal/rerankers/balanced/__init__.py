"""`balanced`: accuracy, calibration and spread in one greedy pass."""
