"""Speed beside the alternatives, on a simulated market of the real size. `make bench` runs it."""
