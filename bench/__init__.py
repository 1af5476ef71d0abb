"""Speed, as ratios to a baseline in the same run. `make bench` runs it all."""
