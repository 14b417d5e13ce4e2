"""A team's store, which many processes on many machines share."""
