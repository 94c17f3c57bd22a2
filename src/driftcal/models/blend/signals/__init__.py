"""The signals that `blend` weighs."""
