"""hitrate beside the read floor and its peers. `make bench` runs it all."""
