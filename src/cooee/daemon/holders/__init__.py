"""The daemon's side of the holders: starting one, and following its signals."""
