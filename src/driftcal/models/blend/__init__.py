"""`blend`: trends, tastes and repeats at several half-lives, weighed by the last periods."""
