"""Monte Carlo, built on the mathematics."""
